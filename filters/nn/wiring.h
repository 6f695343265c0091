/* The inside of a batch of graphs, for the layers' own files. */
#pragma once

#include "filters/nn/extend.h"
#include "filters/nn/graphs.h"

/* What GAT attends over: the edges in the order of their targets, where each node's last edge is
 * its only loop. */
typedef struct {
    int32_t count;
    int32_t *starts;   /* [nodes + 1]: node n receives the edges starts[n] .. starts[n + 1]) */
    int32_t *sources;  /* [count] */
    float *attributes; /* [count, edges.width + 1]: the features, then the weight */
} nn_looped;

/* Lists are NULL until they are asked for. */
struct nn_graphs {
    nn_tape *tape;
    nn_sequences members;
    int32_t nodes;
    nn_edges edges;
    sparse arriving; /* [nodes, edges]: each node's edges, in the order given */
    nn_graph weighed[NN_WEIGHINGS];
    float *edge_means;
    nn_looped looped;
};

const nn_looped *nn_graphs_looped(nn_graphs *self);
