#include "filters/math/solvers/ridge.h"
#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <math.h>

enum { ROWS = 70, KNOWN = 90 };

/* Row r has r entries, so that every remainder of LANES occurs. */
static sparse staircase(arena *memory, bool valued) {
    sparse pairs = sparse_new(memory, ROWS, KNOWN, ROWS * (ROWS - 1) / 2, valued);
    generator draws = random_stream(3, 0);
    int64_t at = 0;
    for (int32_t row = 0; row < ROWS; row++) {
        for (int32_t entry = 0; entry < row; entry++, at++) {
            pairs.indices[at] = entry + row % (KNOWN - ROWS);
            if (valued)
                pairs.values[at] = (float)(3 * random_uniform(&draws));
        }
        pairs.starts[row + 1] = at;
    }
    return pairs;
}

/* The formula of ridge.h, in doubles. Also gives half its gradient: [width] */
static double objective_at(const ridge *self, int32_t row, const float *x, double *gradient) {
    int32_t width = self->known->width;
    double penalty = self->l2 * pow(fmax(1, sparse_length(self->pairs, row)), self->l2_exponent);
    double sum = 0;
    for (int32_t at = 0; at < width; at++) {
        gradient[at] = at == self->held ? 0 : (self->diagonal[at] + penalty) * x[at];
        sum += gradient[at] * x[at];
    }
    FOR_ENTRIES (entry, self->pairs, row) {
        const float *known = matrix_row(self->known, self->pairs->indices[entry]);
        double weight = self->weight.base + self->weight.slope * sparse_value(self->pairs, entry);
        double target = self->target.base + self->target.slope * sparse_value(self->pairs, entry);
        double dot = exact_dot(known, x, width);
        sum += weight * dot * dot - 2 * target * dot;
        for (int32_t at = 0; at < width; at++)
            gradient[at] += at == self->held ? 0 : (weight * dot - target) * known[at];
    }
    return sum;
}

/* Checks the reported objective, and returns the largest gradient that is left. */
static double solve_and_measure(int32_t width, bool valued, int32_t held, int32_t steps) {
    SCRATCH(memory);
    sparse pairs = staircase(memory, valued);
    matrix known = normal_matrix(memory, KNOWN, width, 1);
    matrix start = normal_matrix(memory, ROWS, width, 2);
    matrix unknown = normal_matrix(memory, ROWS, width, 2);
    float *diagonal = NEW(memory, float, width);
    for (int32_t at = 0; at < width; at++)
        diagonal[at] = (float)(at % 5);
    ridge problem = {&pairs, &known, {0.5F, 1}, {-1, 2}, diagonal, 2, 0.5F, held, steps};
    double reported = ridge_solve_all(&problem, &unknown).objective;

    double *gradient = NEW(memory, double, width);
    double before = 0;
    double after = 0;
    double largest = 0;
    for (int32_t row = 0; row < ROWS; row++) {
        before += objective_at(&problem, row, matrix_row(&start, row), gradient);
        after += objective_at(&problem, row, matrix_row(&unknown, row), gradient);
        for (int32_t at = 0; at < width; at++)
            largest = fmax(largest, fabs(gradient[at]));
        if (held != NO_COLUMN)
            cr_assert_eq(matrix_row(&unknown, row)[held], matrix_row(&start, row)[held]);
    }
    cr_assert_lt(after, before);
    cr_assert_lt(fabs(reported - after), 1e-6 * before);
    return largest;
}

Test(ridge, reaches_the_minimum) {
    AT_EVERY_LEVEL(level) {
        cr_assert_lt(solve_and_measure(8, true, NO_COLUMN, 200), 2e-3);
        cr_assert_lt(solve_and_measure(24, false, NO_COLUMN, 200), 2e-3);
        cr_assert_lt(solve_and_measure(72, true, 65, 200), 2e-3);
    }
}

Test(ridge, a_few_steps_descend_and_report_where_they_stop) {
    AT_EVERY_LEVEL(level) {
        double one = solve_and_measure(24, true, 3, 1);
        cr_assert_gt(one, 1);
        cr_assert_lt(solve_and_measure(24, true, 3, 3), one);
    }
}
