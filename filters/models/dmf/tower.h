/* One of DMF's towers: ReLU layers from a sparse row to a vector of length 1, or of zeros. */
#pragma once

#include "filters/math/sparse.h"
#include "filters/models/hidden.h"
#include "filters/nn/tape.h"

typedef struct {
    int depth;
    nn_layer layers[MOST_HIDDEN + 1]; /* NAME/0, NAME/1, ... */

    /* For training. */
    sparse input;   /* a row for each user, or for each item */
    double dropout; /* the share of its entries that a step does not read */
} tower;

tower tower_new(nn_network *network, const char *name, int32_t inputs, const integer_list *hidden,
                int32_t outputs);

/* [rows->rows, outputs] */
nn_value *tower_vectors(const tower *self, nn_tape *tape, const sparse *rows);

/* One entry in each of the first `count` rows. */
typedef struct {
    int32_t count;
    const int32_t *columns;
    const float *values;
} partners;

/* [count, outputs], for the listed rows of `input`, which may repeat, as if they lacked the entries
 * in `unseen`. A tower that saw the pair in question would learn to look it up, and not to predict.
 */
nn_value *tower_blind_vectors(const tower *self, nn_tape *tape, const int32_t *rows, int32_t count,
                              partners unseen);
