/* Conjugate gradients on the normal equations, for all the columns in step, so that they share
 * each pass over the features. */

#include "filters/math/solvers/regression.h"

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
#pragma omp parallel for if ((int64_t)out->rows * out->width > 1 << 16)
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

/* The features as one or two factors, each beside its transpose. */
typedef struct {
    const sparse *outer;
    sparse outer_transposed;
    const sparse *inner; /* or NULL */
    sparse inner_transposed;
    matrix between; /* [inner->rows, width] */
} design;

static design design_of(arena *memory, const regression *job) {
    design self = {job->features, sparse_transpose(memory, job->features), job->basis};
    if (job->basis) {
        self.inner_transposed = sparse_transpose(memory, job->basis);
        self.between = matrix_new(memory, job->basis->rows, job->targets->width);
    }
    return self;
}

static void times(design *self, const matrix *weights, matrix *image) {
    if (self->inner)
        sparse_times_dense(self->inner, weights, &self->between);
    sparse_times_dense(self->outer, self->inner ? &self->between : weights, image);
}

static void transposed_times(design *self, const matrix *image, matrix *weights) {
    sparse_times_dense(&self->outer_transposed, image, self->inner ? &self->between : weights);
    if (self->inner)
        sparse_times_dense(&self->inner_transposed, &self->between, weights);
}

/* [the basis's columns]: about the diagonal of X'X. These differ as much as the users' and the
 * terms' counts do, and steps that are divided by them settle several times sooner. */
static const float *diagonal_of(arena *memory, const design *self) {
    SCRATCH(scratch);
    float *uses = NEW(scratch, float, self->inner->rows);
    float *diagonal = NEW(memory, float, self->inner->columns);
    for (int64_t at = 0; at < sparse_entries(self->outer); at++)
        uses[self->outer->indices[at]] +=
            sparse_value(self->outer, at) * sparse_value(self->outer, at);
    for (int32_t row = 0; row < self->inner->rows; row++)
        FOR_ENTRIES (at, self->inner, row)
            diagonal[self->inner->indices[at]] +=
                uses[row] * sparse_value(self->inner, at) * sparse_value(self->inner, at);
    return diagonal;
}

static void precondition(const regression *self, const float *diagonal, const matrix *residual,
                         matrix *eased) {
    for (int32_t row = 0; diagonal && row < residual->rows; row++)
        for (int32_t at = 0; at < residual->width; at++)
            matrix_row(eased, row)[at] =
                matrix_row(residual, row)[at] / (diagonal[row] + self->penalties[at]);
}

void regression_solve(const regression *self, matrix *weights) {
    SCRATCH(scratch);
    const matrix *targets = self->targets;
    int32_t width = targets->width;
    design features = design_of(scratch, self);
    matrix residual = matrix_new(scratch, weights->rows, width);
    matrix direction = matrix_new(scratch, weights->rows, width);
    matrix bent = matrix_new(scratch, weights->rows, width); /* (X'X + penalty) direction */
    matrix image = matrix_new(scratch, targets->rows, width);
    const float *diagonal = self->basis ? diagonal_of(scratch, &features) : NULL;
    matrix eased = diagonal ? matrix_new(scratch, weights->rows, width) : residual;
    double *first = NEW(scratch, double, width);
    double *squares = NEW(scratch, double, width);
    double *dots = NEW(scratch, double, width);
    float *scales = NEW(scratch, float, width);

    transposed_times(&features, targets, &residual);
    for (int step = 0; step < MOST_STEPS; step++) {
        precondition(self, diagonal, &residual, &eased);
        column_dots(&residual, &eased, dots);
        if (step == 0)
            memcpy(first, dots, (size_t)width * sizeof *first);
        int32_t unsettled = 0;
        for (int32_t at = 0; at < width; at++) {
            scales[at] = squares[at] > 0 ? (float)(dots[at] / squares[at]) : 0;
            squares[at] = dots[at] > SETTLED * first[at] ? dots[at] : 0;
            unsettled += squares[at] > 0;
        }
        if (unsettled == 0)
            return;
        add_scaled(&eased, &direction, scales, &direction);
        times(&features, &direction, &image);
        transposed_times(&features, &image, &bent);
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
