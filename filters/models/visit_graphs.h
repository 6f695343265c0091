/* A small graph from each traveller's visits, and many of them side by side as one batch.
 *
 * The graph.* filters, training and scoring all build them here, so what is exported or drawn
 * has the form that a model is shown. */
#pragma once

#include "filters/models/histories.h"

typedef enum {
    /* A node for each place, with the visit's values. Every two places are joined, by an edge that
     * weighs the mean of their visits' weights. Edges have no features. */
    GRAPH_CLIQUE,
    /* First a node for the traveller, with the profile; then one for each place, with zeros. Each
     * place is joined to the traveller, by an edge with the visit's weight and values. */
    GRAPH_STAR,
} visit_graph_form;

/* "clique", "star", NULL */
extern const char *const visit_graph_names[];

/* One traveller's distinct places. To hide a visit, leave it out. */
typedef struct {
    int32_t count;
    const int32_t *items; /* [count] */
    const float *values;  /* [count, value_width] */
    const float *weights; /* [count], or NULL when each is 1 */
    const float *profile; /* [profile_width], or NULL for zeros; a clique has no use for it */
} itinerary;

/* Graph g has the nodes firsts[g] .. firsts[g + 1]), with its places in the order given. A clique
 * of no visits has no nodes. */
typedef struct {
    int32_t count;
    int32_t *firsts; /* [count + 1] */
    int32_t *items;  /* [nodes]: NO_CODE for a traveller */
    int32_t node_width;
    float *node_features; /* [nodes, node_width] */
    /* [nodes, nodes], with the weights as values. It is symmetric and has no loops. */
    sparse edges;
    int32_t edge_width;
    float *edge_features; /* [entries of edges, edge_width] */
} visit_graphs;

/* The entries that one graph adds to `edges`: twice its edges. */
int64_t visit_graph_entries(visit_graph_form form, int32_t places);

/* travellers: [count] */
visit_graphs visit_graphs_build(arena *memory, visit_graph_form form, const itinerary *travellers,
                                int32_t count, int32_t value_width, int32_t profile_width);

/* Gives [entries of seen, width]: each pair's mean of each named column over the rows that went
 * into it, or NaN if they have no value. `visits` are the events of `rows`. Refuses a column that
 * is absent or not of numbers. */
status visit_values(arena *memory, const table *rows, const events *visits, const sparse *seen,
                    const char *const *names, int32_t width, float **values);
