/* Grows trees a level at a time, from histograms of two numbers that each example has. What the
 * numbers mean is the criterion's business, but the second should grow with the count of rows. */
#pragma once

#include "filters/math/histogram.h"
#include "filters/models/learners/binned.h"

typedef struct {
    int32_t code; /* the lowest that moves */
    double merit; /* the highest wins; 0 for no split */
    double gain;  /* what it adds to its input's importance */
} cut;

typedef struct {
    /* The best split of a leaf on one input. Called from several threads. by_code: [codes] */
    cut (*choose)(const void *context, const totals *by_code, int32_t codes, totals all);
    float (*leaf_value)(const void *context, totals all);
    const void *context;
    int depth;
    double row_share; /* drawn anew for each tree */
    double input_share;
} criterion;

typedef struct grower grower;

/* `coded` must outlive it. Refuses if it would not fit in memory. */
status grower_new(arena *memory, const binned *coded, criterion rules, grower **made);
/* Adds a tree to `trees`, and its splits' gains to gains [inputs]. Uses threads.
 * firsts, seconds: [examples] */
void grower_add_tree(grower *self, const float *firsts, const float *seconds, uint64_t seed,
                     forest *trees, double *gains);
/* Adds each example's leaf of the tree just grown, the last of `trees`, to sums [examples]. */
void grower_add_leaves(const grower *self, const forest *trees, float *sums);
