#include "tests/filters/models/learners/lessons.h"

/* Fifty noisy copies of two factors, on any scale. One example in a hundred is positive, at either
 * end of the first factor, so a straight line would miss half of them. */
Test(network, learns_rare_positives_from_correlated_inputs) {
    SCRATCH(memory);
    enum { COUNT = 30000, INPUTS = 50 };
    matrix values = normal_matrix(memory, COUNT, INPUTS, 1);
    matrix factors = normal_matrix(memory, COUNT, 2, 2);
    uint8_t *labels = NEW(memory, uint8_t, COUNT);
    for (int32_t at = 0; at < COUNT; at++) {
        float *row = matrix_row(&values, at);
        for (int input = 0; input < INPUTS; input++)
            row[input] = (matrix_row(&factors, at)[input % 2] + row[input] / 5 + 9) *
                         (float)(1 + input * input);
        labels[at] = fabsf(matrix_row(&factors, at)[0]) > 2.6F;
    }
    examples data = {COUNT * 2 / 3, INPUTS, values.values, labels};
    examples fresh = {COUNT / 3, INPUTS, matrix_row(&values, data.count), labels + data.count};
    for (uint64_t seed = 1; seed <= 2; seed++) {
        const float *found =
            predictions(memory, taught(memory, "network", &data, "{}", seed), &fresh);
        int wrong = 0;
        for (int32_t at = 0; at < fresh.count; at++)
            wrong += (found[at] > 0.5) != fresh.labels[at];
        cr_assert_lt(wrong, examples_positives(&fresh) * 2 / 5, "%d wrong", wrong);
    }
}
