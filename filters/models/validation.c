#include "filters/models/validation.h"

#include "filters/math/random.h"

#include <math.h>
#include <sys/param.h>

enum { BLOCK = 64 };

/* [users]: how many of each one's items to hold out. */
static int32_t *draw_amounts(arena *memory, const sparse *liked, double share, int32_t most_users,
                             generator *draws) {
    int32_t *order = NEW(memory, int32_t, liked->rows);
    for (int32_t user = 0; user < liked->rows; user++)
        order[user] = user;
    random_shuffle(draws, order, liked->rows, sizeof *order);
    int32_t *amounts = NEW(memory, int32_t, liked->rows);
    for (int32_t at = 0, judged = 0; at < liked->rows && judged < most_users; at++) {
        int32_t length = sparse_length(liked, order[at]);
        int32_t amount = (int32_t)(share * length + random_uniform(draws));
        amounts[order[at]] = MAX(0, MIN(amount, length - 1));
        judged += amounts[order[at]] > 0;
    }
    return amounts;
}

/* Adds a row with `amount` of the user's items. Every choice of them is as likely as another. */
static void hold_row(validation_part *self, const sparse *liked, int32_t user, int32_t amount,
                     generator *draws) {
    sparse *held = &self->held;
    int64_t end = sparse_entries(held);
    FOR_ENTRIES (at, liked, user) {
        if ((int64_t)random_below(draws, at_end - at) < amount) {
            held->indices[end++] = liked->indices[at];
            amount--;
        }
    }
    self->users[held->rows++] = user;
    held->starts[held->rows] = end;
}

static sparse without_held(arena *memory, const sparse *pairs, const validation_part *part) {
    sparse rest = sparse_new(memory, pairs->rows, pairs->columns, sparse_entries(pairs),
                             pairs->values != NULL);
    int64_t kept = 0;
    for (int32_t user = 0; user < pairs->rows; user++) {
        int32_t row = sorted_position(part->users, part->held.rows, user);
        FOR_ENTRIES (at, pairs, user) {
            if (row >= 0 && sparse_find(&part->held, row, pairs->indices[at]) >= 0)
                continue;
            if (pairs->values)
                rest.values[kept] = pairs->values[at];
            rest.indices[kept++] = pairs->indices[at];
        }
        rest.starts[user + 1] = kept;
    }
    return rest;
}

static void find_rest(arena *memory, const histories *taken, validation_part *part) {
    const sparse *liked = &taken->liked;
    part->rest.liked = without_held(memory, liked, part);
    bool alike = taken->seen.indices == liked->indices && taken->seen.values == liked->values;
    part->rest.seen = alike ? part->rest.liked : without_held(memory, &taken->seen, part);
}

validation_part validation_hold_out(arena *memory, const histories *taken, double share,
                                    int32_t most_users, uint64_t seed) {
    SCRATCH(scratch);
    const sparse *liked = &taken->liked;
    generator draws = random_stream(seed, 0);
    const int32_t *amounts = draw_amounts(scratch, liked, share, most_users, &draws);
    int64_t total = 0;
    for (int32_t user = 0; user < liked->rows; user++)
        total += amounts[user];

    validation_part self = {.users = NEW(memory, int32_t, most_users),
                            .held = sparse_new(memory, most_users, liked->columns, total, false)};
    self.held.rows = 0;
    for (int32_t user = 0; user < liked->rows; user++)
        if (amounts[user] > 0)
            hold_row(&self, liked, user, amounts[user], &draws);
    find_rest(memory, taken, &self);
    return self;
}

validation_part validation_of(arena *memory, const histories *taken, const sparse *held,
                              int32_t most_users, uint64_t seed) {
    int32_t left = 0;
    for (int32_t user = 0; user < held->rows; user++)
        left += sparse_length(held, user) > 0;
    validation_part self = {.users = NEW(memory, int32_t, most_users)};
    generator draws = random_stream(seed, 0);
    int32_t count = 0;
    for (int32_t user = 0; left > 0; user++)
        if (sparse_length(held, user) > 0 &&
            (int64_t)random_below(&draws, left--) < most_users - count)
            self.users[count++] = user;
    self.held = sparse_take(memory, held, self.users, count);
    find_rest(memory, taken, &self);
    return self;
}

queries validation_queries(arena *memory, const validation_part *self, int32_t first,
                           int32_t count) {
    const int32_t *users = self->users + first;
    return (queries){.memory = memory,
                     .count = count,
                     .users = users,
                     .taken = {sparse_take(memory, &self->rest.seen, users, count),
                               sparse_take(memory, &self->rest.liked, users, count)}};
}

double validation_ndcg(shortlist *list, const sparse *held, int32_t row) {
    shortlist_sort(list);
    double gain = 0;
    double ideal = 0;
    for (int32_t at = 0; at < VALIDATION_LENGTH; at++) {
        double worth = 1 / log2(at + 2);
        if (at < list->count && sparse_find(held, row, list->entries[at].item) >= 0)
            gain += worth;
        if (at < sparse_length(held, row))
            ideal += worth;
    }
    return gain / ideal;
}

/* figures: [judged users] */
static void judge_block(const validation_part *self, const model *fitted, int32_t first,
                        double *figures) {
    SCRATCH(scratch);
    int32_t count = MIN(BLOCK, self->held.rows - first);
    queries asked = validation_queries(scratch, self, first, count);
    shortlist *lists = shortlists_new(scratch, count, VALIDATION_LENGTH);
    for (int32_t query = 0; query < count; query++)
        shortlist_exclude(&lists[query], &asked.taken.seen, query);
    fitted->kind->rank(fitted, &asked, lists);
    for (int32_t query = 0; query < count; query++)
        figures[first + query] = validation_ndcg(&lists[query], &self->held, first + query);
}

static double judge(const validation_part *self, const model *fitted) {
    SCRATCH(scratch);
    int32_t judged = self->held.rows;
    double *figures = NEW(scratch, double, judged);
#pragma omp parallel for schedule(dynamic)
    for (int32_t first = 0; first < judged; first += BLOCK)
        judge_block(self, fitted, first, figures);
    double total = 0;
    for (int32_t row = 0; row < judged; row++)
        total += figures[row];
    return total / judged;
}

double validation_measure(const validation_part *self, const model_kind *kind,
                          const parts *weights) {
    SCRATCH(scratch);
    /* A kind deals in numbers, so it needs no ids. */
    dictionary users = {.count = self->rest.seen.rows};
    dictionary items = {.count = self->rest.seen.columns};
    model fitted = {
        .memory = scratch, .kind = kind, .users = &users, .items = &items, .taken = self->rest};
    return kind->load(&fitted, weights) == OK ? judge(self, &fitted) : NAN;
}

double validation_popularity(const validation_part *self) {
    SCRATCH(scratch);
    const sparse *liked = &self->rest.liked;
    const int32_t *counts = sparse_column_lengths(scratch, liked);
    float *fans = NEW(scratch, float, liked->columns);
    for (int32_t item = 0; item < liked->columns; item++)
        fans[item] = (float)counts[item];
    return judge(self, &(model){.kind = model_kind_named("popular"),
                                .items = &(dictionary){.count = liked->columns},
                                .popularity = fans,
                                .by_popularity = best_first(scratch, fans, liked->columns)});
}
