/* An order of a matrix's rows and columns in which those that share entries lie near each other,
 * so that a product with a tall dense matrix finds most of its rows in the cache. */
#pragma once

#include "filters/math/sparse.h"

typedef struct {
    int32_t *rows;    /* [rows]: which comes first, second and so on */
    int32_t *columns; /* [columns], likewise */
} community_order;

/* It looks only at where the entries are. */
community_order communities_find(arena *memory, const sparse *self);
