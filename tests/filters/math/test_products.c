#include "filters/math/gram.h"
#include "filters/math/products.h"
#include "filters/math/solvers/inverse.h"
#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <math.h>

/* Ones where the noise passes a bar, as a dense matrix and from cells given twice, out of order. */
static sparse random_ones(arena *memory, matrix *dense, float bar) {
    int64_t cells = (int64_t)dense->rows * dense->width;
    int32_t *row_of = NEW(memory, int32_t, 2 * cells);
    int32_t *column_of = NEW(memory, int32_t, 2 * cells);
    for (int64_t at = 0; at < cells; at++) {
        int64_t again = 2 * cells - 1 - at;
        bool one = dense->values[at] > bar;
        dense->values[at] = one;
        row_of[at] = row_of[again] = one ? (int32_t)(at / dense->width) : -1;
        column_of[at] = column_of[again] = (int32_t)(at % dense->width);
    }
    return sparse_from_cells(memory, dense->rows, dense->width, row_of, column_of, 2 * cells);
}

Test(products, gram_is_exact_by_bits_and_by_entries) {
    enum { ROWS = 133, COLUMNS = 1001 };
    SCRATCH(memory);
    matrix dense = normal_matrix(memory, ROWS, COLUMNS, 1);
    sparse ones = random_ones(memory, &dense, 0);
    sparse transposed = sparse_transpose(memory, &ones);
    AT_EVERY_LEVEL(level) {
        matrix gram = matrix_new(memory, ROWS, ROWS);
        sparse_gram(&ones, &transposed, gram.values);
        for (int32_t row = 0; row < ROWS; row++)
            for (int32_t other = 0; other <= row; other++)
                cr_assert_eq(
                    matrix_row(&gram, row)[other],
                    exact_dot(matrix_row(&dense, row), matrix_row(&dense, other), COLUMNS));
    }
}

Test(products, strips_of_any_width) {
    enum { INNER = 50, STRIDE = STRIP + 3 };
    SCRATCH(memory);
    matrix dense = normal_matrix(memory, 1, INNER, 2);
    sparse left = random_ones(memory, &dense, 0.5F);
    matrix right = normal_matrix(memory, INNER, STRIDE, 3);
    AT_EVERY_LEVEL(level) {
        for (int32_t width = 1; width <= STRIP; width += 21) {
            float sums[STRIP];
            sparse_row_times_strip(&left, 0, right.values + 1, STRIDE, width, sums);
            for (int32_t at = 0; at < width; at++) {
                double expected = 0;
                for (int32_t inner = 0; inner < INNER; inner++)
                    expected += dense.values[inner] * matrix_row(&right, inner)[at + 1];
                cr_assert_lt(fabs(sums[at] - expected), 1e-5);
            }
        }
    }
}

static void check_inverse(int32_t size) {
    SCRATCH(memory);
    matrix whole = normal_matrix(memory, size, size, 4);
    matrix inverse = matrix_new(memory, size, size);
    for (int32_t row = 0; row < size; row++) {
        matrix_row(&whole, row)[row] = 4 + 3 * sqrtf((float)size);
        for (int32_t at = 0; at <= row; at++)
            matrix_row(&inverse, row)[at] = matrix_row(&whole, at)[row] =
                matrix_row(&whole, row)[at];
    }
    cr_assert(symmetric_invert(inverse.values, size));
    double worst = 0;
    for (int32_t row = 0; row < size; row++) {
        for (int32_t at = 0; at < size; at++) {
            double product = exact_dot(matrix_row(&whole, row), matrix_row(&inverse, at), size);
            worst = fabs(product - (row == at)) <= worst ? worst : fabs(product - (row == at));
        }
    }
    cr_assert_lt(worst, 1e-5);
}

Test(inverse, times_the_matrix_is_the_identity) {
    check_inverse(1);
    check_inverse(192);
    check_inverse(385);
}

Test(inverse, refuses_an_indefinite_matrix) {
    cr_assert_not(symmetric_invert((float[]){1, 0, 2, 1}, 2));
}
