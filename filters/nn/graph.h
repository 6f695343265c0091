/* Operations on a value that has a row for each node of a graph. */
#pragma once

#include "filters/math/sparse.h"
#include "filters/nn/tape.h"

/* Two matrices of [nodes, nodes], which may be one if the weights are symmetric. */
typedef struct {
    sparse incoming; /* row n: the nodes that send to n, with the weight of each message */
    sparse outgoing; /* its transpose */
} nn_graph;

/* Some of a graph's nodes. */
typedef struct {
    int32_t count;
    int32_t *nodes;  /* [count], ascending */
    int32_t *places; /* [all nodes]: where each stands in `nodes`, or -1 */
} nn_nodes;

/* The distinct nodes of a list, until the tape is reset. Each in the list is replaced by its place.
 */
nn_nodes *nn_nodes_among(nn_tape *tape, int32_t all, int32_t *listed, int64_t count);

/* The weighted sum of what each node receives: incoming input. With `wanted`, only those nodes'
 * rows are found. input: [nodes, width] */
nn_value *nn_propagate(nn_value *input, const nn_graph *graph, const nn_nodes *wanted);

/* Each row times a number of its own. factors: [input->rows] */
nn_value *nn_scale_rows(nn_value *input, const float *factors);
/* [nodes]: factors for it that silence each node with probability `rate` and scale up the rest.
 * NULL when scoring, or at a rate of 0. */
const float *nn_node_dropout(nn_tape *tape, int32_t nodes, double rate);

/* NGCF's layer, in one pass:  dropout(leaky_relu([received + own, received * own] weights + bias)).
 * own, received: [rows, width]; the layer has 2 * width inputs. */
nn_value *nn_interact(nn_value *own, nn_value *received, nn_layer layer, double dropout);
