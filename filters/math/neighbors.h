/* The strongest entries in each row of a sparse product, which is never held whole. */
#pragma once

#include "filters/math/sparse.h"

/* The `most` largest entries of each row of  left right diag(scales),  leaving out the diagonal.
 * Ties go to the lower column. No value may be negative. Uses threads. scales: [right->columns] */
sparse nearest_neighbors(arena *memory, const sparse *left, const sparse *right,
                         const float *scales, int64_t most);
