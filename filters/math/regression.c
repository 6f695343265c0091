/* Conjugate gradients on the normal equations, for all the columns in step, so that they share
 * each pass over the features. */

#include "filters/math/regression.h"

#include "filters/math/gather.h"
#include "filters/math/multiply.h"

enum { MOST_STEPS = 500 };
/* Of a column's first squared residual. Floats give little more. */
static const double SETTLED = 1e-10;

/* sums [width]: the dot product of each column of one with that of the other */
static void column_dots(const matrix *left, const matrix *right, double *sums) {
    for (int32_t at = 0; at < left->width; at++)
        sums[at] = 0;
    for (int32_t row = 0; row < left->rows; row++)
        for (int32_t at = 0; at < left->width; at++)
            sums[at] += (double)matrix_row(left, row)[at] * matrix_row(right, row)[at];
}

/* out = base + more * scales, column by column. `out` may be either. */
static void add_scaled(const matrix *base, const matrix *more, const float *scales, matrix *out) {
#pragma omp parallel for
    for (int32_t row = 0; row < out->rows; row++)
        for (int32_t at = 0; at < out->width; at++)
            matrix_row(out, row)[at] =
                matrix_row(base, row)[at] + scales[at] * matrix_row(more, row)[at];
}

/* Adds to `bent` what the penalty makes of `direction`. */
static void add_penalty(const regression *self, const matrix *direction, matrix *bent) {
    SCRATCH(scratch);
    const matrix *favoured = self->favoured;
    int32_t width = direction->width;
    matrix along = matrix_new(scratch, favoured->width, width);
    multiply((multiplication){favoured->width, favoured->rows, width,
                              strided_columns(favoured->values, favoured->width),
                              strided_rows(direction->values, width), along.values});
    for (int32_t row = 0; row < along.rows; row++)
        for (int32_t at = 0; at < width; at++)
            matrix_row(&along, row)[at] *= -self->relief * self->penalties[at];
    multiply((multiplication){favoured->rows, favoured->width, width,
                              strided_rows(favoured->values, favoured->width),
                              strided_rows(along.values, width), bent->values, .add = true});
    add_scaled(bent, direction, self->penalties, bent);
}

void regression_solve(const regression *self, matrix *weights) {
    SCRATCH(scratch);
    const sparse *features = self->features;
    const matrix *targets = self->targets;
    int32_t width = targets->width;
    sparse transposed = sparse_transpose(scratch, features);
    matrix residual = matrix_new(scratch, features->columns, width);
    matrix direction = matrix_new(scratch, features->columns, width);
    matrix bent = matrix_new(scratch, features->columns, width); /* (X'X + penalty) direction */
    matrix image = matrix_new(scratch, features->rows, width);
    double *first = NEW(scratch, double, width);
    double *squares = NEW(scratch, double, width);
    double *dots = NEW(scratch, double, width);
    float *scales = NEW(scratch, float, width);

    sparse_times_dense(&transposed, targets, &residual);
    column_dots(&residual, &residual, first);
    for (int step = 0; step < MOST_STEPS; step++) {
        column_dots(&residual, &residual, dots);
        int32_t unsettled = 0;
        for (int32_t at = 0; at < width; at++) {
            scales[at] = squares[at] > 0 ? (float)(dots[at] / squares[at]) : 0;
            squares[at] = dots[at] > SETTLED * first[at] ? dots[at] : 0;
            unsettled += squares[at] > 0;
        }
        if (unsettled == 0)
            return;
        add_scaled(&residual, &direction, scales, &direction);
        sparse_times_dense(features, &direction, &image);
        sparse_times_dense(&transposed, &image, &bent);
        add_penalty(self, &direction, &bent);

        column_dots(&direction, &bent, dots);
        for (int32_t at = 0; at < width; at++)
            scales[at] = dots[at] > 0 ? (float)(squares[at] / dots[at]) : 0;
        add_scaled(weights, &direction, scales, weights);
        for (int32_t at = 0; at < width; at++)
            scales[at] = -scales[at];
        add_scaled(&residual, &bent, scales, &residual);
    }
}
