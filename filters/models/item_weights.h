/* Scoring for any model of the form  score(user, j) = sum over liked i of strength(i) W[i, j].
 *
 * Its weights hold W [items, items] as either `dense`, floats, or `sparse`, a sparse matrix. Sparse
 * weights give no answer for an item whose sum is 0. */
#pragma once

#include "filters/models/scores.h"

/* The `load` of such a kind; SCORED_IN_FULL gives the rest. */
status item_weights_load(model *self, const parts *weights);

/* Adds dense weights, all zeros, that give no answer where the sum is 0, as sparse ones do. */
float *item_weights_add_reached(parts *weights, int32_t items);
