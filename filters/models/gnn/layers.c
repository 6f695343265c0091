#include "filters/models/gnn/layers.h"

#include "filters/math/floats.h"
#include "filters/nn/convolutions.h"

#include <math.h>

typedef struct gnn_layer {
    layer_plan plan;
    int32_t width; /* of its result, with whatever is joined */
    union {
        nn_layer matrix;
        nn_gat_layer gat;
        nn_self_attention_layer attention;
    };
    nn_norm norm;
    nn_layer projection; /* of what is added, if that has another width */
} gnn_layer;

nn_layer gnn_quiet_layer(nn_network *network, const char *name, int32_t inputs, int32_t outputs,
                         float share) {
    nn_layer layer = nn_layer_new(network, name, inputs, outputs);
    if (!network->saved)
        floats_scale(layer.weights->values, layer.weights->values, share, (int64_t)inputs * outputs,
                     false);
    return layer;
}

/* Gives the width of the layer's own result. */
static int32_t declare_own(gnn_layer *self, nn_network *network, const char *name, int32_t inputs,
                           gnn_widths of) {
    const layer_plan *plan = &self->plan;
    nn_sizes sizes = {inputs, (int32_t)plan->width, of.edges};
    switch (plan->kind) {
    case LAYER_PLAIN:
        return inputs;
    case LAYER_EMBED:
        self->matrix = gnn_quiet_layer(network, name, inputs, of.places, 0.3F);
        return of.places;
    case LAYER_DENSE:
        self->matrix = nn_layer_new(network, name, inputs, sizes.outputs);
        break;
    case LAYER_GCN:
        self->matrix = nn_gcn_new(network, name, sizes);
        break;
    case LAYER_SAGE:
        self->matrix = nn_sage_new(network, name, sizes);
        break;
    case LAYER_CHEB:
        self->matrix = nn_chebyshev_new(network, name, sizes, (int)plan->k);
        break;
    case LAYER_GAT:
        self->gat = nn_gat_new(network, name, sizes, (int)plan->heads, plan->mean);
        return sizes.outputs * (plan->mean ? 1 : (int32_t)plan->heads);
    case LAYER_ATTENTION:
        self->attention = nn_self_attention_new(network, name, sizes, (int)plan->heads);
        break;
    }
    return sizes.outputs;
}

static int32_t width_at(const gnn_layers *self, int position, gnn_widths of) {
    return position == FROM_INPUT ? of.nodes : self->each[position].width;
}

static void declare(gnn_layers *self, int at, nn_network *network, gnn_widths of) {
    SCRATCH(scratch);
    gnn_layer *layer = &self->each[at];
    const layer_plan *plan = &layer->plan;
    const char *name = text_format(scratch, "layers/%d", at);
    int32_t inputs = width_at(self, at - 1, of);
    int32_t width = declare_own(layer, network, name, inputs, of);
    if (plan->batch_norm)
        layer->norm = nn_batch_norm_new(network, text_format(scratch, "%s/norm", name), width);
    if (plan->added != FROM_NOWHERE && width_at(self, plan->added, of) != width)
        layer->projection = nn_layer_new(network, text_format(scratch, "%s/skip", name),
                                         width_at(self, plan->added, of), width);
    layer->width = width + (plan->joined == FROM_NOWHERE ? 0 : width_at(self, plan->joined, of));
    self->normalizes |= plan->batch_norm;
    self->units += (double)inputs * (double)(2 + plan->k) + 4.0 * layer->width;
}

gnn_layers gnn_layers_new(nn_network *network, const architecture *plan, gnn_widths of) {
    gnn_layers self = {plan->count, NEW(network->memory, gnn_layer, plan->count)};
    for (int at = 0; at < self.count; at++) {
        self.each[at].plan = plan->layers[at];
        declare(&self, at, network, of);
    }
    self.width = width_at(&self, self.count - 1, of);
    return self;
}

static nn_value *apply_own(const gnn_layer *self, nn_value *rows, const gnn_input *input,
                           activation kind) {
    const layer_plan *plan = &self->plan;
    switch (plan->kind) {
    case LAYER_PLAIN:
        break;
    case LAYER_EMBED:
        /* The vectors also make the scores, and so are short; unscaled, features would drown them.
         */
        rows = nn_add_scaled(nn_dense(rows, self->matrix, ACTIVATION_NONE),
                             nn_embed(rows->tape, input->places, input->rows, rows->rows),
                             sqrtf((float)input->places->width));
        break;
    case LAYER_DENSE:
        return nn_dense(rows, self->matrix, kind);
    case LAYER_GCN:
        return nn_gcn(rows, input->graphs, self->matrix, kind);
    case LAYER_SAGE:
        return nn_sage(rows, input->graphs, self->matrix, (int32_t)plan->neighbors, kind);
    case LAYER_CHEB:
        return nn_chebyshev(rows, input->graphs, self->matrix, (int)plan->k, kind);
    case LAYER_GAT:
        return nn_gat(rows, input->graphs, self->gat, plan->attention_dropout, kind);
    case LAYER_ATTENTION:
        return nn_self_attention(rows, input->graphs, self->attention, plan->attention_dropout,
                                 kind);
    }
    return nn_activate(rows, kind);
}

/* results: those of the layers so far, with the input at FROM_INPUT */
static nn_value *apply(const gnn_layer *self, nn_value *rows, const gnn_input *input,
                       nn_value *const *results) {
    const layer_plan *plan = &self->plan;
    rows = apply_own(self, rows, input, plan->batch_norm ? ACTIVATION_NONE : plan->activation);
    if (plan->batch_norm)
        rows = nn_activate(nn_batch_norm(rows, self->norm), plan->activation);
    if (plan->added != FROM_NOWHERE) {
        nn_value *added = results[plan->added];
        if (self->projection.weights)
            added = nn_dense(added, self->projection, ACTIVATION_NONE);
        rows = nn_add(rows, added);
    }
    if (plan->joined != FROM_NOWHERE)
        rows = nn_concatenate((nn_value *[]){rows, results[plan->joined]}, 2);
    return nn_dropout(rows, plan->dropout);
}

nn_value *gnn_layers_apply(const gnn_layers *self, const gnn_input *input) {
    nn_value *all[1 + MOST_LAYERS] = {input->features};
    nn_value **results = all - FROM_INPUT;
    for (int at = 0; at < self->count; at++)
        results[at] = apply(&self->each[at], results[at - 1], input, results);
    return results[self->count - 1];
}
