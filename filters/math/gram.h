/* The dense products of a sparse matrix's rows with one another. */
#pragma once

#include "filters/math/sparse.h"

/* Puts the lower triangle of  self self'  in gram [rows, rows], which starts as zeros. What it
 * leaves above the diagonal means nothing. Uses threads. */
void sparse_gram(const sparse *self, const sparse *transposed, float *gram);
