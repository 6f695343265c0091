#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <math.h>

static double column_product(const matrix *self, int32_t left, int32_t right) {
    double sum = 0;
    for (int32_t row = 0; row < self->rows; row++)
        sum += (double)matrix_row(self, row)[left] * matrix_row(self, row)[right];
    return sum;
}

static void check_diagonalize(int32_t rows) {
    enum { WIDTH = 16, COLUMNS = 13, PARTNERS = 131 };
    SCRATCH(memory);
    matrix self = normal_matrix(memory, rows, WIDTH, 1);
    matrix partner = normal_matrix(memory, PARTNERS, WIDTH, 2);
    matrix self_before = normal_matrix(memory, rows, WIDTH, 1);
    matrix partner_before = normal_matrix(memory, PARTNERS, WIDTH, 2);
    float spectrum[COLUMNS];
    cr_assert_eq(matrix_diagonalize(&self, &partner, COLUMNS, spectrum), OK);

    for (int32_t left = 0; left < COLUMNS; left++) {
        cr_assert_geq(spectrum[left], 0);
        for (int32_t right = 0; right < COLUMNS; right++) {
            double expected = left == right ? spectrum[left] : 0;
            cr_assert_lt(fabs(column_product(&self, left, right) - expected), 2e-5 * rows);
        }
    }
    for (int32_t at = 0; at < rows + PARTNERS; at++) {
        int32_t row = at % rows;
        int32_t other = at % PARTNERS;
        double before =
            exact_dot(matrix_row(&self_before, row), matrix_row(&partner_before, other), WIDTH);
        double after = exact_dot(matrix_row(&self, row), matrix_row(&partner, other), WIDTH);
        cr_assert_lt(fabs(after - before), 1e-4);
    }
}

Test(matrix, diagonalize_keeps_products_and_clears_the_gram_matrix) {
    check_diagonalize(1500);
}

Test(matrix, diagonalize_takes_fewer_rows_than_columns) {
    check_diagonalize(1);
    check_diagonalize(5);
}
