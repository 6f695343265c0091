/* Boosting by XGBoost, from binned examples to a forest. Call xgboost_open first. */
#pragma once

#include "filters/models/learners/binned.h"

typedef struct {
    void *matrix; /* XGBoost's handles */
    void *handle;
    float start; /* every example's log-odds before the first tree */
} booster;

/* Fits every tree, with threads. It frees coded->codes once XGBoost has its own copy. The handles
 * last as long as `memory`. */
status booster_fit(arena *memory, const examples *data, binned *coded, const learner_settings *with,
                   uint64_t seed, booster *fitted);

/* Fills an empty forest that has room for them with the fitted trees, so that its sums are the
 * log-odds. Adds each split's fall in loss to gains [inputs]. */
status booster_copy_trees(const booster *self, const learner_settings *with, forest *trees,
                          double *gains);
