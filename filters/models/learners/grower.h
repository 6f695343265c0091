/* Grows a tree a level at a time, from histograms of two numbers that each example has. What the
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
} criterion;

/* Adds a tree to `trees`, and its splits' gains to gains [inputs]. Uses threads. Refuses if it
 * would not fit in memory. firsts, seconds: [examples] */
status grow_tree(const binned *coded, criterion rules, const float *firsts, const float *seconds,
                 forest *trees, double *gains);
