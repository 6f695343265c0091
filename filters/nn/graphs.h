/* Small graphs, batched as one whose parts do not touch. It lasts until its tape is reset, and
 * finds each normalisation once, when a layer first asks for it. */
#pragma once

#include "filters/nn/graph.h"
#include "filters/nn/operations.h"

/* Edges have a direction: list both for an undirected one. They may come in any order, repeat, and
 * join a node to itself. Nodes are numbered through the whole batch. */
typedef struct {
    int32_t count;
    const int32_t *sources; /* [count]: who sends */
    const int32_t *targets; /* [count]: who receives */
    const float *weights;   /* [count], finite and not negative; or NULL when each is 1 */
    int32_t width;
    const float *features; /* [count, width], or NULL if the width is 0 */
} nn_edges;

typedef struct nn_graphs nn_graphs;

/* Graph g has the nodes members.starts[g] .. members.starts[g + 1]). Nothing is copied. */
nn_graphs *nn_graphs_new(nn_tape *tape, nn_sequences members, nn_edges edges);

/* Ways to weigh the edge from j to i, whose own weight is w. A sum of 0 gives a weight of 0. */
typedef enum {
    /* w / sqrt(in_i in_j), where `in` sums the weights that arrive. Each node has one loop: its
     * last, or a new one of weight 1. This is PyTorch Geometric's gcn_norm. */
    NN_SYMMETRIC,
    NN_MEAN, /* w / in_i */
    /* -w / sqrt(out_i out_j), without loops: the normalised Laplacian, less the identity. */
    NN_LAPLACIAN,
    NN_WEIGHINGS,
} nn_weighing;

/* For nn_propagate. */
const nn_graph *nn_graphs_weighed(nn_graphs *self, nn_weighing how);
/* [nodes, edges.width]: the weighted mean of the features of the edges that arrive, or zeros. */
nn_value *nn_graphs_edge_means(nn_graphs *self);
/* The same graphs, where each node keeps `most` of the edges that arrive, drawn evenly and without
 * replacement from the tape's seed. It is `self` when scoring, or if `most` is 0. */
nn_graphs *nn_graphs_sampled(nn_graphs *self, int32_t most);

typedef enum { NN_POOL_MEAN, NN_POOL_SUM, NN_POOL_MAX } nn_pooling;

/* A row for each graph, from its nodes' rows; zeros if it has none. [members.count, width] */
nn_value *nn_pool(nn_value *input, nn_sequences members, nn_pooling how);
