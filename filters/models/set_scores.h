/* A set of items scores the sum of its items. Batch prediction and the server share this. */
#pragma once

#include "filters/math/sparse.h"

typedef struct {
    double score;
    int32_t fallbacks; /* how many of its items have only a fallback score */
    int32_t rank;      /* from 1; sets of equal score share one */
    int32_t set;
} ranked_set;

/* [members->rows]: one user's sets, best first, and those of equal score in the order given.
 * members: [sets, entries], whose columns are positions in `scores` and `fallback`.
 * The fallbacks' scores are first lowered, in place, to below all the others. */
ranked_set *sets_rank(arena *memory, const sparse *members, float *scores, const bool *fallback);
