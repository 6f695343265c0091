#include "filters/math/screen.h"
#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    int32_t items;
    int32_t queries;
    int32_t width;
    int32_t k;
    float (*reshape)(float normal, int32_t row, int32_t at); /* or NULL */
    float ceiling;                                           /* or 0 */
} trial;

static matrix vectors_for(arena *memory, const trial *self, int32_t rows, uint64_t seed) {
    matrix made = normal_matrix(memory, rows, self->width, seed);
    for (int32_t row = 0; self->reshape && row < rows; row++)
        for (int32_t at = 0; at < self->width; at++)
            matrix_row(&made, row)[at] = self->reshape(matrix_row(&made, row)[at], row, at);
    return made;
}

static int by_rank(const void *left, const void *right) {
    const scored *one = left;
    const scored *other = right;
    if (one->score != other->score)
        return one->score > other->score ? -1 : 1;
    return one->item - other->item;
}

static const int32_t excluded[] = {2, 3, 50, 64, 200};

static void check_list(const trial *self, const screen *index, const float *query,
                       shortlist *list) {
    SCRATCH(memory);
    scored *all = NEW(memory, scored, self->items);
    int32_t count = 0;
    for (int32_t item = 0; item < self->items; item++)
        if (shortlist_allows(list, item))
            all[count++] = (scored){item, screen_score(index, query, item)};
    qsort(all, count, sizeof(scored), by_rank);
    shortlist_sort(list);
    cr_assert_eq(list->count, count < self->k ? count : self->k);
    int32_t same = 0;
    while (same < list->count && by_rank(&list->entries[same], &all[same]) == 0)
        same++;
    cr_assert_eq(same, list->count, "width %d, level %d", self->width, vector_level_in_use);
}

/* The lists must be those that sorting every item's score gives. */
static void check(trial self) {
    SCRATCH(memory);
    matrix items = vectors_for(memory, &self, self.items, 1);
    matrix users = vectors_for(memory, &self, self.queries, 2);
    const float **queries = NEW(memory, const float *, self.queries);
    shortlist *lists = NEW(memory, shortlist, self.queries);
    float ceiling = self.ceiling > 0 ? self.ceiling : INFINITY;
    AT_EVERY_LEVEL(level) {
        for (int32_t query = 0; query < self.queries; query++) {
            queries[query] = matrix_row(&users, query);
            lists[query] = shortlist_over(NEW(memory, scored, self.k), self.k);
            lists[query].excluded = excluded;
            lists[query].excluded_count = query % COUNT_OF(excluded);
        }
        const screen *index = screen_new(memory, &items, ceiling);
        int32_t together = self.queries - self.queries / 4;
        screen_rank(index, memory, queries, together, lists);
        for (int32_t lone = together; lone < self.queries; lone++)
            screen_rank(index, memory, queries + lone, 1, lists + lone);
        for (int32_t query = 0; query < self.queries; query++)
            check_list(&self, index, queries[query], &lists[query]);
    }
}

Test(screen, is_exact_at_any_width) {
    const int32_t widths[] = {1, 2, 3, 7, 16, 33, 64, 130};
    for (int at = 0; at < COUNT_OF(widths); at++)
        check((trial){.items = 700, .queries = 21, .width = widths[at], .k = 10});
}

Test(screen, is_exact_for_any_number_of_items_queries_and_places) {
    check((trial){.items = 1, .queries = 1, .width = 5, .k = 3});
    check((trial){.items = 64, .queries = 3, .width = 5, .k = 100});
    check((trial){.items = 65, .queries = 687, .width = 5, .k = 1});
    check((trial){.items = 300, .queries = 5, .width = 5, .k = 250});
    check((trial){.items = 300, .queries = 5, .width = 5, .k = 0});
}

static float small_integers(float normal, int32_t row, int32_t at) {
    (void)at;
    return row % 7 == 0 ? 0 : roundf(normal * 0.7F);
}

Test(screen, breaks_ties_by_item) {
    check((trial){.items = 900, .queries = 30, .width = 4, .k = 20, .reshape = small_integers});
    check((trial){.items = 900, .queries = 30, .width = 9, .k = 20, .ceiling = 2});
    check((trial){.items = 900, .queries = 30, .width = 9, .k = 800, .ceiling = 0.5F});
}

static float nearly_equal(float normal, int32_t row, int32_t at) {
    (void)row;
    return (float)(1 + at % 3) + 3e-7F * normal;
}

static float one_loud_column(float normal, int32_t row, int32_t at) {
    return at == 0 ? (float)(500 - 1000 * (row % 2)) : normal;
}

static float any_magnitude(float normal, int32_t row, int32_t at) {
    (void)at;
    return normal * powf(10, (float)(14 - row % 59));
}

static float underflowing(float normal, int32_t row, int32_t at) {
    return normal * ((row + at) % 2 ? 1e-23F : 1e-42F);
}

Test(screen, is_exact_where_bytes_cannot_tell_items_apart) {
    check((trial){.items = 600, .queries = 20, .width = 40, .k = 10, .reshape = nearly_equal});
    check((trial){.items = 600, .queries = 20, .width = 12, .k = 10, .reshape = one_loud_column});
    check((trial){.items = 600, .queries = 59, .width = 6, .k = 10, .reshape = any_magnitude});
    check((trial){.items = 600, .queries = 59, .width = 6, .k = 400, .reshape = any_magnitude});
    check((trial){.items = 300, .queries = 9, .width = 6, .k = 10, .reshape = underflowing});
}

Test(screen, scores_are_dot_products_up_to_the_ceiling) {
    SCRATCH(memory);
    matrix items = {3, 2, (float[]){1, 2, 4, 4, -3, 1}};
    const screen *index = screen_new(memory, &items, 5);
    const float query[] = {1, 0.75F};
    cr_assert_eq(screen_score(index, query, 0), 2.5F);
    cr_assert_eq(screen_score(index, query, 1), 5);
    cr_assert_eq(screen_score(index, query, 2), -2.25F);
}

/* Bonuses are mostly 0, and of either sign. Every fifth query has only its bonuses. */
static void check_raised(int32_t count, int32_t k, float size) {
    enum { ITEMS = 500, WIDTH = 9 };
    SCRATCH(memory);
    matrix items = normal_matrix(memory, ITEMS, WIDTH, 1);
    matrix users = normal_matrix(memory, count, WIDTH, 2);
    matrix bonuses = normal_matrix(memory, ITEMS, RAISED_QUERIES, 3);
    for (int32_t at = 0; at < ITEMS * RAISED_QUERIES; at++)
        bonuses.values[at] *= at % 3 ? 0 : size;
    const float *queries[RAISED_QUERIES];
    const screen *index = screen_new(memory, &items, INFINITY);
    shortlist *expected = shortlists_new(memory, count, k);
    for (int32_t query = 0; query < count; query++) {
        queries[query] = query % 5 == 4 ? NULL : matrix_row(&users, query);
        for (int32_t item = 0; item < ITEMS; item++) {
            float score = queries[query] ? screen_score(index, queries[query], item) : 0;
            score += matrix_row(&bonuses, item)[query];
            shortlist_offer(&expected[query], item, score != 0 ? score : NAN);
        }
    }
    shortlist *lists = shortlists_new(memory, count, k);
    screen_rank_raised(index, memory, queries, count, &bonuses, lists);
    for (int32_t query = 0; query < count; query++) {
        shortlist_sort(&lists[query]);
        shortlist_sort(&expected[query]);
        cr_assert_eq(lists[query].count, expected[query].count);
        cr_assert_arr_eq(lists[query].entries, expected[query].entries,
                         lists[query].count * sizeof(scored));
    }
}

Test(screen, is_exact_with_bonuses_of_any_size) {
    AT_EVERY_LEVEL(level) {
        for (int power = -1; power < 3; power++) {
            check_raised(RAISED_QUERIES, 10, powf(4, (float)power));
            check_raised(5, 400, powf(4, (float)power));
            check_raised(1, 0, powf(4, (float)power));
        }
    }
}
