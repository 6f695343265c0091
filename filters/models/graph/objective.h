/* The loss of a batch, from the vectors of the few nodes that it names. */
#pragma once

#include "filters/models/graph/adjacency.h"
#include "filters/models/neural.h"

typedef enum { OBJECTIVE_SOFTMAX, OBJECTIVE_BPR, OBJECTIVES } objective_kind;
/* "softmax", "bpr", NULL */
extern const char *const objective_names[];

typedef struct {
    objective_kind kind;
    const numbering *nodes;
    int32_t negatives;
    double temperature;
    double l2;
    const float *priors; /* [nodes]: what softmax adds to an item's score */
} objective;

/* [nodes]: weight * log(1 + how many users liked it), at each item. */
float *objective_priors(arena *memory, const numbering *nodes, const sparse *liked, double weight);

/* A batch, in which each node is given as its place among `nodes`. It lasts for the step. */
typedef struct {
    const nn_nodes *nodes;
    int32_t pairs;
    int32_t other_count;
    const int32_t *users; /* [pairs] */
    const int32_t *liked; /* [pairs] */
    /* [other_count]: for bpr, each pair's negatives; for softmax, distinct items at random */
    const int32_t *others;
    generator *draws;
} comparisons;

comparisons comparisons_new(const objective *self, nn_tape *tape, const neural_batch *batch);
/* vectors: [nodes, any width], to be scored; first: [nodes, factors], to be penalised */
nn_value *objective_loss(const objective *self, const comparisons *batch, nn_value *vectors,
                         nn_value *first);
