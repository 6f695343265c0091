#include "tests/filters/models/learners/lessons.h"

/* Pearson's statistic as the textbook gives it. table: [side][label] */
static double chi_square(double table[2][2]) {
    double all = table[0][0] + table[0][1] + table[1][0] + table[1][1];
    double sum = 0;
    for (int side = 0; side < 2; side++)
        for (int label = 0; label < 2; label++) {
            double expected =
                (table[side][0] + table[side][1]) * (table[0][label] + table[1][label]) / all;
            sum += pow(table[side][label] - expected, 2) / expected;
        }
    return sum;
}

/* Tries every threshold on every input, and writes each row's prediction. rows: [count] */
static void grow_slowly(const examples *data, const int32_t *rows, int32_t count, int depth,
                        float *results) {
    SCRATCH(memory);
    double best = 1e-9;
    int32_t *sides[2] = {NEW(memory, int32_t, count), NEW(memory, int32_t, count)};
    int32_t sizes[2] = {0};
    for (int32_t input = 0; input < data->inputs && depth > 0; input++)
        for (int threshold = -9; threshold <= 9; threshold++) {
            const float *column = data->values + input;
            double table[2][2] = {0};
            for (int32_t at = 0; at < count; at++)
                table[column[rows[at] * data->inputs] >= (float)threshold]
                     [data->labels[rows[at]]]++;
            if (fmin(table[0][0] + table[0][1], table[1][0] + table[1][1]) < 20 ||
                !(chi_square(table) > best * (1 + 1e-12)))
                continue;
            best = chi_square(table);
            sizes[0] = sizes[1] = 0;
            for (int32_t at = 0; at < count; at++) {
                bool side = column[rows[at] * data->inputs] >= (float)threshold;
                sides[side][sizes[side]++] = rows[at];
            }
        }
    double positives = (double)examples_positives(data) / data->count;
    for (int32_t at = 0; at < count; at++)
        positives += data->labels[rows[at]];
    for (int32_t at = 0; at < count; at++)
        results[rows[at]] = (float)(positives / (count + 1));
    for (int side = 0; side < 2 && sizes[0] > 0; side++)
        grow_slowly(data, sides[side], sizes[side], depth - 1, results);
}

Test(tree, equals_a_search_of_every_split) {
    SCRATCH(memory);
    examples data = lesson(memory, 15000, 5);
    float *values = (float *)data.values;
    int32_t *rows = NEW(memory, int32_t, data.count);
    for (int32_t at = 0; at < data.count * data.inputs; at++) {
        /* Few values, all common, so that each has a bin. */
        values[at] = isnan(values[at]) ? NAN : fmaxf(-4, fminf(4, roundf(2 * values[at])));
        rows[at / data.inputs] = at / data.inputs;
    }
    float *expected = NEW(memory, float, data.count);
    grow_slowly(&data, rows, data.count, 6, expected);
    const learner *fitted = taught(memory, "tree", &data, "{\"significance\": 1}", 1);
    cr_assert_gt(((const forest *)fitted->state)->starts[1], 40);
    const float *found = predictions(memory, fitted, &data);
    for (int32_t at = 0; at < data.count; at++)
        cr_assert_float_eq(found[at], expected[at], 1e-7, "row %d", at);
}

/* 30 of 40 against 20 of 40: chi-square is 5.33, and p is 0.0209. */
Test(tree, splits_only_when_the_test_is_significant) {
    SCRATCH(memory);
    float values[80];
    uint8_t labels[80];
    for (int at = 0; at < 80; at++) {
        values[at] = at < 40 ? 1 : 2;
        labels[at] = at < 30 || at >= 60;
    }
    examples data = {80, 1, values, labels};
    const float *split =
        predictions(memory, taught(memory, "tree", &data, "{\"significance\": 0.021}", 1), &data);
    cr_assert_float_eq(split[0], 30.625 / 41, 1e-7);
    cr_assert_float_eq(split[79], 20.625 / 41, 1e-7);
    const char *stricter[] = {"{\"significance\": 0.0208}", "{\"leaf_examples\": 41}"};
    for (int at = 0; at < COUNT_OF(stricter); at++)
        cr_assert_eq(predictions(memory, taught(memory, "tree", &data, stricter[at], 1), &data)[0],
                     0.625F);
}
