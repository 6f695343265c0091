/* A sparse matrix divided among ranks. Each holds a *share*: a matrix of the whole shape, with only
 * some of the entries. Where ranks hold parts of one row, a higher rank has the later columns. */
#pragma once

#include "filters/math/sparse.h"
#include "pipes/team.h"

/* Cuts the rows into `count` bands of like work, where a row costs as much as `row_cost` entries
 * beside its own. Band b is the rows bounds[b] .. bounds[b + 1]). bounds: [count + 1] */
void bands_cut(const sparse *whole, int32_t row_cost, int count, int32_t *bounds);

/* A band of whole rows for each rank. */
typedef struct {
    team holders;
    int32_t *bounds; /* [ranks + 1] */
    int32_t first;   /* of this rank's rows */
    int32_t count;
    sparse share;
} banded;

/* Deals the shares out again, as bands_cut would. For one rank, nothing is copied. */
banded bands_deal(arena *memory, team holders, const sparse *share, int32_t row_cost);
/* Likewise, with every row for the lead. */
sparse bands_to_lead(arena *memory, team holders, const sparse *share);
