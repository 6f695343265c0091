/* The leading singular vectors of a sparse matrix. */
#pragma once

#include "filters/math/matrix.h"
#include "filters/math/sparse.h"

/* Gives [self->columns, at most `most`]: orthonormal columns that span the right singular vectors
 * with the largest values. There are fewer if the rest are under a thirtieth of the largest.
 * The effort is fixed, so vectors whose values nearly tie with the last one's may be mixed with it.
 * Uses threads, which change no bit.
 *
 * taken: [self->columns]; connected parts of the matrix that have no marked column are left out. */
status singular_vectors(arena *memory, const sparse *self, const sparse *transposed,
                        const bool *taken, int32_t most, uint64_t seed, matrix *vectors);
/* The most memory that takes, the result included. */
double singular_vectors_bytes(const sparse *self, int32_t most);
