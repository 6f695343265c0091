/* Layers over a batch of graphs, as PyTorch Geometric defines them. Each takes a row for each node,
 * [nodes, inputs], and applies `kind` to its result. When scoring, a graph's rows are the same bits
 * whatever other graphs are in the batch.
 *
 *                 an edge's weight               an edge's features
 *     GCN         scales its message             their weighted mean at each node is a further
 *     GraphSAGE   weighs the mean                input to the layer's matrix, in its last rows
 *     Chebyshev   is its entry of the Laplacian
 *     GAT         is one more feature            enter the attention scores
 *
 * Self-attention joins every two nodes of a graph, and so reads no edge.
 *
 * A lesson whose layers include nn_batch_norm sets `whole_batches` and no `largest_piece`. The
 * figures are then those of all the batch's nodes, on any number of threads. */
#pragma once

#include "filters/nn/graphs.h"

typedef struct {
    int32_t inputs;
    int32_t outputs;    /* of each head, for GAT */
    int32_t edge_width; /* that of the graphs' edges */
} nn_sizes;

/* GCNConv: [A input, edge means] weights + bias, where A is NN_SYMMETRIC. */
nn_layer nn_gcn_new(nn_network *network, const char *name, nn_sizes of);
nn_value *nn_gcn(nn_value *input, nn_graphs *graphs, nn_layer layer, activation kind);

/* SAGEConv: [input, A input, edge means] weights + bias, where A is NN_MEAN. In training, a node
 * hears a sample of at most `neighbors` edges; 0 means all. */
nn_layer nn_sage_new(nn_network *network, const char *name, nn_sizes of);
nn_value *nn_sage(nn_value *input, nn_graphs *graphs, nn_layer layer, int32_t neighbors,
                  activation kind);

/* ChebConv: [T_0, ..., T_(terms - 1), edge means] weights + bias, where T_0 = input, T_1 = A input,
 * T_k = 2 A T_(k-1) - T_(k-2) and A is NN_LAPLACIAN. `terms` is its K, and at least 1. */
nn_layer nn_chebyshev_new(nn_network *network, const char *name, nn_sizes of, int terms);
nn_value *nn_chebyshev(nn_value *input, nn_graphs *graphs, nn_layer layer, int terms,
                       activation kind);

typedef struct {
    int heads;
    bool averaged;         /* the result is [nodes, outputs], and not [nodes, heads * outputs] */
    nn_parameter *weights; /* NAME/weights [inputs, heads * outputs] */
    nn_parameter *source;  /* NAME/source [heads, outputs]: att_src */
    nn_parameter *target;  /* NAME/target, likewise: att_dst */
    nn_parameter *edge;    /* NAME/edge, likewise: att_edge */
    nn_parameter *edge_weights; /* NAME/edge_weights [edge_width + 1, heads * outputs]: lin_edge */
    nn_parameter *bias;         /* NAME/bias [1, the result's width] */
} nn_gat_layer;

/* GATConv, whose edge_attr is the features and then the weight. Loops are replaced by one for each
 * node, with the mean of its other edges' attributes. `dropout` is of the attention weights. */
nn_gat_layer nn_gat_new(nn_network *network, const char *name, nn_sizes of, int heads,
                        bool averaged);
nn_value *nn_gat(nn_value *input, nn_graphs *graphs, nn_gat_layer layer, double dropout,
                 activation kind);

typedef struct {
    int heads;
    nn_layer queries, keys, values; /* NAME/queries and so on: [inputs, outputs] */
    nn_layer output;                /* NAME/output [outputs, outputs] */
} nn_self_attention_layer;

/* PyTorch's MultiheadAttention within each graph. `heads` divides the outputs. The keys have no
 * bias, which would change no result. */
nn_self_attention_layer nn_self_attention_new(nn_network *network, const char *name, nn_sizes of,
                                              int heads);
nn_value *nn_self_attention(nn_value *input, const nn_graphs *graphs, nn_self_attention_layer layer,
                            double dropout, activation kind);
