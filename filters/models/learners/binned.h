/* What the learners that grow trees share. */
#pragma once

#include "filters/models/learners/learner.h"

typedef struct {
    bins bins;
    int32_t count;
    uint8_t *codes; /* [inputs, count] */
} binned;

/* The cuts come from a sample with as many rows of each label as there can be, so that they are
 * fine where the rare label lies. Uses threads. */
binned binned_examples(arena *memory, const examples *data, int64_t most_bins);

/* A learner's `load`, for weights that are a forest. */
status forest_learner_load(arena *memory, learner *self, const parts *weights);
/* The sum of each row's leaves. sums: [count] */
void forest_learner_sums(const learner *self, arena *scratch, const float *values, int32_t count,
                         float *sums);
