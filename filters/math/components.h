/* The connected parts of a sparse matrix: two columns are joined by any row that has both. */
#pragma once

#include "filters/math/sparse.h"

/* [self->columns]: for each, the one column that stands for its part. */
int32_t *component_roots(arena *memory, const sparse *self);
/* [self->columns]: how many entries lie in each column's part. */
int64_t *component_sizes(arena *memory, const sparse *self);
