/* Graph attention. A score is a . (x W) for each head's vector a, and is found as x . (W a): that
 * is one thin product for the nodes, and spares the edges a row as wide as all heads. */

#include "filters/math/floats.h"
#include "filters/math/layers/heads.h"
#include "filters/math/vector.h"
#include "filters/nn/convolutions.h"
#include "filters/nn/fusion.h"
#include "filters/nn/wiring.h"

#include <assert.h>
#include <math.h>

/* The inputs are a matrix [rows, heads * width], and sets of a vector for each head. */
static void fold_forward(nn_value *self, nn_rows all) {
    int32_t heads = self->inputs[1]->rows;
    int64_t width = self->inputs[1]->width;
    for (int32_t vector = 0; vector < all.end; vector++)
        for (int32_t row = 0; row < self->width; row++)
            nn_row(self, vector)[row] = vector_dot(
                nn_row(self->inputs[0], row) + vector % heads * width,
                nn_row(self->inputs[1 + vector / heads], vector % heads), (int32_t)width);
}

static void fold_backward(nn_value *self, nn_rows all) {
    nn_value *weights = self->inputs[0];
    int32_t heads = self->inputs[1]->rows;
    int64_t width = self->inputs[1]->width;
    for (int32_t vector = 0; vector < all.end; vector++) {
        nn_value *set = self->inputs[1 + vector / heads];
        int64_t start = vector % heads * width;
        for (int64_t row = 0; row < self->width; row++) {
            float slope = nn_slope(self, vector)[row];
            int64_t at = row * weights->width + start;
            if (weights->learns)
                floats_scale(nn_sums(weights) + at, set->values + start, slope, width, true);
            if (set->learns)
                floats_scale(nn_sums(set) + start, weights->values + at, slope, width, true);
        }
    }
}

/* W a for each head of one set, and then of another unless it is NULL: [sets * heads, W's rows] */
static nn_value *folded(nn_tape *tape, const nn_parameter *weights, const nn_parameter *one,
                        const nn_parameter *other) {
    static const nn_operation folding = {fold_forward, fold_backward, .reads_inputs = true,
                                         .whole_forward = true, .whole_backward = true};
    return nn_apply(
        &folding, (other ? 2 : 1) * one->rows, weights->rows,
        NN_INPUTS(nn_use(tape, weights), nn_use(tape, one), other ? nn_use(tape, other) : NULL),
        NULL);
}

enum { SENT, ENDS, OWN, BIAS };

typedef struct {
    const nn_graphs *graphs;
    int32_t heads;
    activation kind;
    dropout_mask mask;
    float *chances;      /* [edges, heads] */
    float *weights;      /* the same, after dropout */
    float *slopes[BIAS]; /* of the inputs, or room for them if they are not wanted */
} attending;

/* Graphs share no edge, so each is one thread's alone. */
static heads_run run_of(const nn_value *self, nn_rows part) {
    const attending *with = self->state;
    const nn_graphs *graphs = with->graphs;
    return (heads_run){graphs->looped.starts,
                       graphs->looped.sources,
                       graphs->members.starts[part.first],
                       graphs->members.starts[part.end],
                       with->heads,
                       self->width / with->heads};
}

static void drop(const attending *with, const heads_run *run, float *out, const float *values) {
    int64_t first = (int64_t)run->starts[run->first] * run->heads;
    int64_t end = (int64_t)run->starts[run->end] * run->heads;
    if (with->mask.rate > 0)
        floats_drop(out + first, values + first, with->mask, first, end - first, false);
}

static void graphs_forward(nn_value *self, nn_rows part) {
    const attending *with = self->state;
    heads_run run = run_of(self, part);
    nn_rows nodes = {run.first, run.end};
    float *out = nn_row(self, run.first);
    heads_softmax(&run, self->inputs[ENDS]->values, self->inputs[OWN]->values, with->chances);
    drop(with, &run, with->weights, with->chances);
    for (int32_t node = run.first; node < run.end; node++)
        memcpy(nn_row(self, node), self->inputs[BIAS]->values, (size_t)self->width * sizeof(float));
    heads_mix(&run, with->weights, self->inputs[SENT]->values, self->values);
    activation_apply(with->kind, out, out, nn_size(self, nodes));
}

static void graphs_backward(nn_value *self, nn_rows part) {
    const attending *with = self->state;
    heads_run run = run_of(self, part);
    nn_rows nodes = {run.first, run.end};
    if (with->kind != ACTIVATION_NONE)
        activation_chain(with->kind, nn_slope(self, run.first), nn_row(self, run.first),
                         nn_size(self, nodes));
    for (int at = SENT; at <= ENDS; at++) {
        const nn_value *input = self->inputs[at];
        if (!input->begun)
            memset(with->slopes[at] + (int64_t)run.first * input->width, 0,
                   (size_t)nn_size(input, nodes) * sizeof(float));
    }
    heads_mix_chain(&run, with->weights, self->inputs[SENT]->values, self->gradient,
                    with->slopes[OWN], with->slopes[SENT]);
    drop(with, &run, with->slopes[OWN], with->slopes[OWN]);
    heads_softmax_chain(&run, self->inputs[ENDS]->values, self->inputs[OWN]->values, with->chances,
                        with->slopes[OWN], with->slopes[ENDS]);
}

static void for_all_graphs(nn_value *self, nn_pass *pass) {
    const nn_graphs *graphs = ((const attending *)self->state)->graphs;
    nn_spread(self, pass, graphs->members.count, (int64_t)graphs->looped.count * self->width);
}

static void attend_forward(nn_value *self, nn_rows all) {
    (void)all;
    for_all_graphs(self, graphs_forward);
}

/* The edges' own scores serve nothing else, so their gradient has not begun. */
static void attend_backward(nn_value *self, nn_rows all) {
    attending *with = self->state;
    for (int at = SENT; at < BIAS; at++) {
        const nn_value *input = self->inputs[at];
        with->slopes[at] =
            input->learns ? input->gradient : NN_NEW(self->tape, float, nn_whole_size(input));
    }
    for_all_graphs(self, graphs_backward);
    if (self->inputs[BIAS]->learns)
        floats_add_rows(nn_sums(self->inputs[BIAS]), self->gradient, all.end, self->width);
}

static nn_value *attended(nn_value *const *inputs, const nn_graphs *graphs, double dropout,
                          activation kind) {
    static const nn_operation attention = {attend_forward, attend_backward, .reads_inputs = true,
                                           .whole_forward = true, .whole_backward = true};
    nn_tape *tape = graphs->tape;
    int64_t size = nn_whole_size(inputs[OWN]);
    attending *with = NN_STATE(tape, attending, graphs, inputs[OWN]->width, fusable(kind));
    with->weights = with->chances = NN_NEW(tape, float, size);
    if (dropout > 0 && nn_tape_mode(tape) == NN_TRAINING) {
        with->mask = (dropout_mask){nn_draw(tape), (float)dropout};
        with->weights = NN_NEW(tape, float, size);
    }
    nn_value *result = nn_apply(&attention, graphs->nodes, inputs[SENT]->width, inputs, with);
    result->kept = result->learns && with->kind != ACTIVATION_NONE;
    return with_unfused(result, kind);
}

static void average_forward(nn_value *self, nn_rows part) {
    const nn_value *input = self->inputs[0];
    int32_t heads = input->width / self->width;
    for (int32_t row = part.first; row < part.end; row++)
        for (int64_t head = 0; head < heads; head++)
            floats_scale(nn_row(self, row), nn_row(input, row) + head * self->width,
                         1 / (float)heads, self->width, head > 0);
}

static void average_backward(nn_value *self, nn_rows part) {
    nn_value *input = self->inputs[0];
    int32_t heads = input->width / self->width;
    for (int32_t row = part.first; row < part.end; row++)
        for (int64_t head = 0; head < heads; head++)
            floats_scale(nn_slope(input, row) + head * self->width, nn_slope(self, row),
                         1 / (float)heads, self->width, input->begun);
}

/* The mean of the heads, each of which has had the one bias. */
static nn_value *averaged(nn_value *heads, int32_t width) {
    static const nn_operation averaging = {average_forward, average_backward};
    return nn_apply(&averaging, heads->rows, width, NN_INPUTS(heads), NULL);
}

static nn_value *bias_of_heads(nn_tape *tape, nn_gat_layer layer) {
    nn_value *bias = nn_use(tape, layer.bias);
    nn_value *all = bias;
    for (int head = 1; layer.averaged && head < layer.heads; head++)
        all = nn_concatenate((nn_value *[]){all, bias}, 2);
    return all;
}

nn_value *nn_gat(nn_value *input, nn_graphs *graphs, nn_gat_layer layer, double dropout,
                 activation kind) {
    nn_tape *tape = input->tape;
    const nn_looped *edges = nn_graphs_looped(graphs);
    assert(input->rows == graphs->nodes && dropout >= 0 && (float)dropout < 1);
    nn_value *attributes = nn_input(tape, edges->attributes, edges->count, graphs->edges.width + 1);
    nn_value *sent = nn_dense(input, (nn_layer){layer.weights}, ACTIVATION_NONE);
    nn_value *ends = nn_products(input, folded(tape, layer.weights, layer.source, layer.target));
    nn_value *own = nn_products(attributes, folded(tape, layer.edge_weights, layer.edge, NULL));
    nn_value *result = attended(NN_INPUTS(sent, ends, own, bias_of_heads(tape, layer)), graphs,
                                dropout, layer.averaged ? ACTIVATION_NONE : kind);
    if (layer.averaged)
        result = nn_activate(averaged(result, layer.bias->width), kind);
    return nn_release_between(attributes, result);
}

nn_gat_layer nn_gat_new(nn_network *network, const char *name, nn_sizes of, int heads,
                        bool averaged) {
    nn_gat_layer self = {heads, averaged};
    self.weights = nn_weights_new(network, name, "weights", of.inputs, heads * of.outputs);
    self.source = nn_weights_new(network, name, "source", heads, of.outputs);
    self.target = nn_weights_new(network, name, "target", heads, of.outputs);
    self.edge = nn_weights_new(network, name, "edge", heads, of.outputs);
    self.edge_weights =
        nn_weights_new(network, name, "edge_weights", of.edge_width + 1, heads * of.outputs);
    self.bias = nn_row_new(network, name, "bias", averaged ? of.outputs : heads * of.outputs, 0);
    return self;
}
