/* The layers that an architecture lists, with their parameters: from a row for each node to
 * another. */
#pragma once

#include "filters/models/gnn/notation.h"
#include "filters/nn/graphs.h"

/* As nn_layer_new, with weights that start `share` as large. */
nn_layer gnn_quiet_layer(nn_network *network, const char *name, int32_t inputs, int32_t outputs,
                         float share);

typedef struct {
    int count;
    struct gnn_layer *each; /* [count] */
    int32_t width;          /* of the result */
    double units;           /* about how many numbers a pass makes for each node */
    bool normalizes;        /* some layer needs the figures of a whole batch */
} gnn_layers;

typedef struct {
    int32_t nodes;  /* their features' width */
    int32_t edges;  /* likewise */
    int32_t places; /* the width of a place's own vector */
} gnn_widths;

gnn_layers gnn_layers_new(nn_network *network, const architecture *plan, gnn_widths of);

/* What the layers work on. */
typedef struct {
    nn_graphs *graphs;
    nn_value *features;         /* [nodes, of.nodes] */
    const nn_parameter *places; /* [items, of.places] */
    const int32_t *rows;        /* [nodes]: each one's row of `places`, or -1 */
} gnn_input;

/* [nodes, self->width] */
nn_value *gnn_layers_apply(const gnn_layers *self, const gnn_input *input);
