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
    int32_t held;    /* a column of x that keeps its value and has no penalty, or NO_COLUMN */
    int32_t steps;   /* the most to take; it stops once x is as exact as floats allow */
    float tolerance; /* within this share of the least objective, the next step is the last */
} ridge;

/* Summed over the rows that were solved. */
typedef struct {
    double objective;
    double penalty; /* the part of it that is penalty * x_f^2 */
} ridge_totals;

/* Improves x [count, width] for the rows from `first` on, starting from the values it has. */
ridge_totals ridge_solve(const ridge *self, int32_t first, int32_t count, float *x);
/* Does so for every row of `unknown`, with threads. */
ridge_totals ridge_solve_all(const ridge *self, matrix *unknown);
