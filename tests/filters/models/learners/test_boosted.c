#include "filters/models/learners/booster.h"
#include "tests/filters/models/learners/lessons.h"

#include <omp.h>

/* Boosts with gradients worked out here, and compares with the sums that XGBoost itself holds. */
Test(boosted, predictions_equal_those_of_xgboost) {
    SCRATCH(memory);
    examples data = lesson(memory, 3000, 6);
    const char *cases[] = {"{\"trees\": 12, \"depth\": 3}",
                           "{\"trees\": 4, \"depth\": 8, \"bins\": 255, \"leaf_weight\": 0}"};
    float *slopes = NEW(memory, float, data.count);
    float *curvatures = NEW(memory, float, data.count);
    for (int at = 0; at < COUNT_OF(cases); at++) {
        const learner_settings *with = settings_from(memory, cases[at]);
        binned coded = binned_examples(memory, &data, with->bins);
        booster grower;
        const float *sums;
        cr_assert_eq(booster_new(memory, &coded, with, 1, &grower), OK, "%s", error_message());
        for (int tree = 0; tree < with->trees; tree++) {
            cr_assert_eq(booster_sums(&grower, &sums), OK, "%s", error_message());
            for (int32_t row = 0; row < data.count; row++) {
                slopes[row] = sums[row] - (float)data.labels[row];
                curvatures[row] = 1;
            }
            cr_assert_eq(booster_add_tree(&grower, slopes, curvatures), OK, "%s", error_message());
        }
        forest trees = forest_new(memory, &coded.bins, grower.trees, (int)with->depth);
        double gains[LESSON_INPUTS] = {0};
        cr_assert_eq(booster_copy_trees(&grower, with->depth, &trees, gains), OK);
        cr_assert_gt(trees.starts[trees.trees], 80);
        cr_assert_eq(booster_sums(&grower, &sums), OK);
        AT_EVERY_LEVEL(level) {
            float *found = NEW(memory, float, data.count);
            forest_add_up(&trees, memory, data.values, data.count, found);
            for (int32_t row = 0; row < data.count; row++)
                cr_assert_eq(found[row], sums[row], "case %d, row %d", at, row);
        }
    }
}

Test(boosted, sampling_follows_the_seed_and_still_learns) {
    SCRATCH(memory);
    omp_set_num_threads(2);
    examples data = lesson(memory, 9001, 8);
    const char *cases[] = {"{\"depth\": 2, \"row_share\": 0.3}",
                           "{\"depth\": 2, \"input_share\": 0.6}"};
    size_t bytes = (size_t)data.count * sizeof(float);
    for (int at = 0; at < COUNT_OF(cases); at++) {
        const float *found[3];
        for (int run = 0; run < 3; run++)
            found[run] =
                predictions(memory, taught(memory, "boosted", &data, cases[at], run / 2), &data);
        cr_assert_arr_eq(found[0], found[1], bytes);
        cr_assert_arr_neq(found[0], found[2], bytes);
        cr_assert_lt(error_of(found[0], &data), 0.04);
    }
}

/* From log-odds 0, each side has slopes that add up to 1 or -1 and curvatures that add up to 1, so
 * its leaf is 0.5 / (1 + 3) from 0. */
Test(boosted, one_tree_by_hand) {
    SCRATCH(memory);
    examples data = {8, 1, (float[]){NAN, NAN, NAN, NAN, 2, 2, 2, 2},
                     (uint8_t[]){1, 1, 1, 0, 1, 0, 0, 0}};
    const char *with = "{\"trees\": 1, \"learning_rate\": 0.5, \"l2\": 3}";
    const float *found = predictions(memory, taught(memory, "boosted", &data, with, 1), &data);
    cr_assert_float_eq(found[0], 1 / (1 + exp(-0.125)), 1e-6);
    cr_assert_float_eq(found[7], 1 / (1 + exp(0.125)), 1e-6);
}

/* Input 0 tells how many positives a list has, and only input 1 tells which they are. */
Test(boosted, ranking_learns_the_order_within_lists) {
    SCRATCH(memory);
    enum { LISTS = 240, LENGTH = 6 };
    float values[LISTS * LENGTH][2];
    uint8_t labels[LISTS * LENGTH];
    int32_t starts[LISTS + 2] = {0}; /* the first group is empty */
    for (int row = 0; row < LISTS * LENGTH; row++) {
        int positives = row / LENGTH % (LENGTH + 1);
        int merit = (row + row / LENGTH / 7) % LENGTH;
        values[row][0] = (float)positives;
        values[row][1] = (float)merit;
        labels[row] = merit >= LENGTH - positives;
        starts[row / LENGTH + 2] = row + 1;
    }
    examples data = {LISTS * LENGTH, 2, values[0], labels, LISTS + 1, starts};
    const char *with = "{\"objective\": \"ranking\", \"trees\": 30, \"depth\": 1}";
    const learner *fitted = taught(memory, "boosted", &data, with, 1);
    cr_assert_eq(fitted->importance[1], 1);
    const float *found = predictions(memory, fitted, &data);
    for (int row = 0; row < data.count; row++)
        for (int other = row / LENGTH * LENGTH; other < row; other++)
            cr_assert(labels[row] == labels[other] || (found[row] > found[other]) == labels[row]);

    data.groups = 2; /* one empty, and one without a positive */
    cr_assert_eq(
        learner_fit(fitted->kind, &data, settings_from(memory, with), 1, parts_new(memory)),
        REFUSED);
    cr_assert(strstr(error_message(), "try 'logistic'"));
}
