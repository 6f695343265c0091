/* Ridge regression of several dense targets on the same sparse features. */
#pragma once

#include "filters/math/matrix.h"
#include "filters/math/sparse.h"

/* For each column f of the targets, w minimises
 *
 *     |features w - targets[:, f]|^2 + penalties[f] (|w|^2 - relief |favoured' w|^2) */
typedef struct {
    const sparse *features;
    const matrix *targets;  /* [features->rows, width] */
    const float *penalties; /* [width], above 0 */
    const matrix *favoured; /* [features->columns, any]: orthonormal columns */
    float relief;           /* from 0 to below 1 */
    /* Or NULL. With it, the features are the product  features basis, which is never formed, and
     * `favoured` and the weights have a row for each of its columns. */
    const sparse *basis;
} regression;

/* weights: [features->columns, width], zeros on entry. Uses threads, which change no bit. */
void regression_solve(const regression *self, matrix *weights);
