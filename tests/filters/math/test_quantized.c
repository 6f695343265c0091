#include "filters/math/halves.h"
#include "filters/math/layers/quantized.h"
#include "filters/math/multiply.h"
#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

/* The error of out = left right + bias, as a share of the product's size. */
static double error_of(const matrix *left, const matrix *right, const float *bias,
                       const float *out) {
    double error = 0;
    double size = 0;
    for (int32_t at = 0; at < left->rows * right->width; at++) {
        int32_t column = at % right->width;
        double sum = 0;
        for (int32_t step = 0; step < left->width; step++)
            sum +=
                (double)matrix_row(left, at / right->width)[step] * matrix_row(right, step)[column];
        error += pow(out[at] - sum - bias[column], 2);
        size += sum * sum;
    }
    return sqrt(error / size);
}

static const int32_t shapes[][3] = {
    {1, 1, 40}, {7, 63, 65}, {250, 70, 3}, {67, 3072, 17}, {530, 259, 66}};

Test(quantized, products_are_close_in_any_shape_and_alike_with_and_without_vnni) {
    for (int turn = 0; turn < COUNT_OF(shapes); turn++) {
        SCRATCH(memory);
        const int32_t *of = shapes[turn];
        matrix left = normal_matrix(memory, of[0], of[1], 1);
        matrix right = normal_matrix(memory, of[1], of[2], 2);
        const float *bias = normal_matrix(memory, 1, of[2], 3).values;
        for (int32_t row = 0; row < of[0]; row++)
            matrix_row(&left, row)[0] = 60; /* without the turn, the error would be over 3% */
        float *out = NEW(memory, float, of[0] * of[2]);
        float *last = NEW(memory, float, of[0] * of[2]);
        AT_EVERY_LEVEL(level) {
            quantized_multiply(left.values, of[0],
                               quantized_new(memory, right.values, of[1], of[2]), bias, out);
            cr_assert_lt(error_of(&left, &right, bias, out), 0.02, "shape %d", turn);
            if (level == LEVEL_AVX512)
                cr_assert_arr_eq(out, last, (size_t)of[0] * of[2] * sizeof(float));
            memcpy(last, out, (size_t)of[0] * of[2] * sizeof(float));
        }
    }
}

Test(quantized, zeros_stay_zeros_and_a_row_that_is_not_finite_spoils_only_itself) {
    SCRATCH(memory);
    const float left[] = {0, 0, NAN, 1, 1, INFINITY, 3, 4};
    float out[4];
    AT_EVERY_LEVEL(level) {
        quantized_multiply(left, 4, quantized_new(memory, (float[]){2, -1}, 2, 1), NULL, out);
        cr_assert(out[0] == 0 && !isfinite(out[1]) && !isfinite(out[2]) &&
                  fabsf(out[3] - 2) < 0.05F);
    }
}

static strided stored(arena *memory, const matrix *values, bool by_columns) {
    if (!by_columns)
        return strided_rows(values->values, values->width);
    float *turned = NEW(memory, float, values->rows * values->width);
    for (int32_t at = 0; at < values->rows * values->width; at++)
        turned[at % values->width * values->rows + at / values->width] = values->values[at];
    return strided_columns(turned, values->rows);
}

Test(quantized, products_in_halves_are_close_in_any_shape_and_layout) {
    for (int turn = 0; turn < 4 * COUNT_OF(shapes); turn++) {
        SCRATCH(memory);
        const int32_t *of = shapes[turn / 4];
        matrix left = normal_matrix(memory, of[0], of[1], 1);
        matrix right = normal_matrix(memory, of[1], of[2], 2);
        const float *bias = normal_matrix(memory, 1, of[2], 3).values;
        float *out = NEW(memory, float, of[0] * of[2]);
        multiply((multiplication){of[0], of[1], of[2], stored(memory, &left, turn & 1),
                                  stored(memory, &right, turn & 2), out, .bias = bias,
                                  .halves = true});
        double error = error_of(&left, &right, bias, out);
        cr_assert(halves_available() ? error > 1e-4 && error < 0.005 : error < 1e-5, "turn %d",
                  turn);
    }
}
