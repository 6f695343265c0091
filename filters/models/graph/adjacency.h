/* From weighted pairs of user and item to the graph that a model propagates over.
 *
 * Edges are a matrix of [users, items]. The graph's nodes are the users and then the items, each in
 * the order that is quickest to propagate in. */
#pragma once

#include "filters/math/communities.h"
#include "filters/models/model.h"
#include "filters/nn/graph.h"

/* A degree is the sum of the weights at a node. A message is its edge's weight divided by... */
typedef enum {
    NORMALIZE_SYMMETRIC, /* the square roots of the degrees at both ends */
    NORMALIZE_MEAN,      /* the receiver's degree */
} normalization;

/* "symmetric", "mean", NULL */
extern const char *const normalization_names[];

/* The power of the receiver's degree in that divisor; the sender's makes it up to 1. */
static inline double receiver_power(normalization kind) {
    return kind == NORMALIZE_MEAN ? 1 : 0.5;
}

/* Numbers the rows of a `graph` stream, and reports all that does not match the training data.
 * Edges between users and items that are no liked pair stay only with `keep_others`. */
status edges_read(arena *memory, const table *rows, const training *data, bool keep_others,
                  sparse *edges);
/* Without the pairs that are in `all` but not in `kept`. */
sparse edges_without_held(arena *memory, const sparse *edges, const sparse *all,
                          const sparse *kept);

typedef struct {
    int32_t users;
    int32_t items;
    community_order order;
    int32_t *user_nodes; /* [users] */
    int32_t *item_nodes; /* [items] */
} numbering;

numbering numbering_new(arena *memory, const sparse *liked);

typedef struct {
    nn_graph graph;
    /* [nodes]: the sender's part of a message's factor, once a new edge has raised its degree by 1
     */
    float *to_newcomer;
} adjacency;

adjacency adjacency_new(arena *memory, const sparse *edges, const numbering *nodes,
                        normalization kind);
/* The most memory that all these take. */
double adjacency_bytes(double nodes, double edges);
