#include "filters/math/solvers/schedule.h"
#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <math.h>
#include <omp.h>
#include <string.h>

enum { WIDTH = 24, HELD = 21 };

static void check_steps(bool items_fixed) {
    enum { STEPS = 2 * PAIRWISE_BATCH + 3 };
    const double rate = 0.1;
    const double l2 = 0.2;
    SCRATCH(memory);
    matrix users = normal_matrix(memory, STEPS, WIDTH, 1);
    matrix items = normal_matrix(memory, 2 * STEPS, WIDTH, 2);
    triple triples[STEPS];
    for (int32_t step = 0; step < STEPS; step++) {
        triples[step] = (triple){step, 2 * step, 2 * step + 1};
        matrix_row(&users, step)[HELD] = 1;
    }
    const float *old_users = arena_copy(memory, users.values, sizeof(float[STEPS][WIDTH]));
    const float *old_items = arena_copy(memory, items.values, sizeof(float[2 * STEPS][WIDTH]));
    pairwise learner = {&users, &items, HELD, (float)rate, (float)l2, items_fixed};
    double loss = pairwise_descend(&learner, triples, STEPS);

    double item_rate = items_fixed ? 0 : rate;
    for (int64_t step = 0; step < STEPS; step++) {
        const float *user = old_users + step * WIDTH;
        const float *liked = old_items + 2 * step * WIDTH;
        const float *other = liked + WIDTH;
        double margin = exact_dot(user, liked, WIDTH) - exact_dot(user, other, WIDTH);
        double slope = 1 / (1 + exp(margin));
        loss -= log1p(exp(-margin));
        for (int32_t at = 0; at < WIDTH; at++) {
            double taste = user[at] + rate * (slope * (liked[at] - other[at]) - l2 * user[at]);
            double better = liked[at] + item_rate * (slope * user[at] - l2 * liked[at]);
            double worse = other[at] + item_rate * (-slope * user[at] - l2 * other[at]);
            cr_assert_lt(fabs(matrix_row(&users, step)[at] - (at == HELD ? 1 : taste)), 1e-5);
            cr_assert_lt(fabs(matrix_row(&items, 2 * step)[at] - better), 1e-5);
            cr_assert_lt(fabs(matrix_row(&items, 2 * step + 1)[at] - worse), 1e-5);
        }
    }
    cr_assert_lt(fabs(loss), 1e-4);
}

Test(pairwise, steps_follow_the_gradient) {
    AT_EVERY_LEVEL(level) {
        check_steps(false);
        check_steps(true);
    }
}

enum { USERS = 40, KINDS = 10 };

/* User u likes the items i with i % KINDS == u % KINDS; the last user likes them all. */
static sparse tastes(arena *memory, int32_t items) {
    sparse liked =
        sparse_new(memory, USERS + 1, items, (int64_t)items * (USERS / KINDS + 1), false);
    int64_t at = 0;
    for (int32_t user = 0; user <= USERS; user++) {
        for (int32_t item = 0; item < items; item++)
            if (user == USERS || item % KINDS == user % KINDS)
                liked.indices[at++] = item;
        liked.starts[user + 1] = at;
    }
    return liked;
}

/* With no learning and vectors of zeros, each step loses ln 2. */
Test(schedule, takes_each_pair_once_and_skips_a_user_who_has_everything) {
    const int32_t catalogues[] = {10, 300, 1000, 30000};
    for (int at = 0; at < 3 * COUNT_OF(catalogues); at++) {
        SCRATCH(memory);
        omp_set_num_threads(1 + at % 3);
        sparse liked = tastes(memory, catalogues[at / 3]);
        matrix users = matrix_new(memory, liked.rows, WIDTH);
        matrix items = matrix_new(memory, liked.columns, WIDTH);
        pairwise learner = {.users = &users, .items = &items, .held = HELD};
        double loss = schedule_run(schedule_new(memory, &liked, WIDTH), &learner, 1);
        cr_assert_eq(lround(loss * (double)sparse_entries(&liked) / M_LN2), liked.starts[USERS]);
    }
}

static matrix items_after_training(arena *memory, const sparse *liked, uint64_t seed) {
    matrix users = normal_matrix(memory, liked->rows, WIDTH, 1);
    matrix items = matrix_new(memory, liked->columns, WIDTH);
    pairwise learner = {&users, &items, HELD, 0.05F, 0.01F, false};
    schedule *plan = schedule_new(memory, liked, WIDTH);
    for (uint64_t epoch = 0; epoch < 3; epoch++)
        schedule_run(plan, &learner, random_hash(seed, epoch));
    return items;
}

Test(schedule, threads_give_the_same_bytes_for_one_seed) {
    SCRATCH(memory);
    omp_set_num_threads(4);
    sparse liked = tastes(memory, 2000);
    size_t bytes = sizeof(float) * WIDTH * liked.columns;
    const void *first = items_after_training(memory, &liked, 1).values;
    cr_assert_eq(memcmp(first, items_after_training(memory, &liked, 1).values, bytes), 0);
    cr_assert_neq(memcmp(first, items_after_training(memory, &liked, 2).values, bytes), 0);
}
