/* Ridge regression of several dense targets on the same sparse features. */
#pragma once

#include "filters/math/matrix.h"
#include "filters/math/sparse.h"

/* Column f of `weights` [features->columns, targets->width], which starts as zeros, comes to
 * minimise  |features w - targets[:, f]|^2 + penalties[f] |w|^2.  The penalties are above 0.
 * Uses threads, which change no bit. */
void regression_solve(const sparse *features, const matrix *targets, const float *penalties,
                      matrix *weights);
