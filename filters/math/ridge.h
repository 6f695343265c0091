/* Many small ridge regressions, solved by conjugate gradients: half an epoch of alternating least
 * squares. For each row of `pairs`, x minimises
 *
 *     sum over the row's entries j of  weight_j (y_j . x)^2 - 2 target_j (y_j . x)
 *     + sum over columns f of  (diagonal_f + penalty) x_f^2
 *
 * where y_j is the entry's row of `known`, and penalty = l2 * (the row's length)^l2_exponent. */
#pragma once

#include "filters/math/matrix.h"
#include "filters/math/sparse.h"

enum { WIDEST_RIDGE = 2048, NO_COLUMN = -1 };

/* base + slope * the entry's value */
typedef struct {
    float base;
    float slope;
} linear;

typedef struct {
    const sparse *pairs;
    const matrix *known; /* its width is a multiple of LANES, and at most WIDEST_RIDGE */
    linear weight;       /* never negative */
    linear target;
    const float *diagonal; /* [width], never negative */
    float l2;              /* above 0 */
    float l2_exponent;
    int32_t held;  /* a column of x that keeps its value and has no penalty, or NO_COLUMN */
    int32_t steps; /* the most to take; it stops once x is as exact as floats allow */
} ridge;

/* Improves x [count, width] for the rows from `first` on, starting from the values it has. Returns
 * the sum of their objectives. */
double ridge_solve(const ridge *self, int32_t first, int32_t count, float *x);
/* Does so for every row of `unknown`, with threads. */
double ridge_solve_all(const ridge *self, matrix *unknown);
/* The sum of penalty * x_f^2 alone, over every row of `unknown`. */
double ridge_penalties(const ridge *self, const matrix *unknown);
