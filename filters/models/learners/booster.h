/* Trees grown by XGBoost, from binned examples and the caller's gradients to a forest. */
#pragma once

#include "filters/models/learners/binned.h"

typedef struct {
    void *matrix; /* XGBoost's handles */
    void *handle;
    int32_t count; /* examples */
    int32_t trees;
} booster;

/* It lasts as long as `memory`, and has its own copy of the codes. All but the last function use
 * threads. */
status booster_new(arena *memory, const binned *coded, const learner_settings *with, uint64_t seed,
                   booster *made);
/* Each example's sum of leaves so far, which lasts until the next call. sums: [count] */
status booster_sums(const booster *self, const float **sums);
/* slopes, curvatures: [count], the loss's derivatives by those sums */
status booster_add_tree(booster *self, float *slopes, float *curvatures);

/* Adds the trees to a forest over the same bins, with room for them at this depth, and each split's
 * fall in loss to gains [inputs]. */
status booster_copy_trees(const booster *self, int64_t depth, forest *trees, double *gains);
