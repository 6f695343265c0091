/* Matrix products: the dense layer, and all pairs of rows. */

#include "filters/math/floats.h"
#include "filters/math/layers/quantized.h"
#include "filters/math/multiply.h"
#include "filters/nn/fusion.h"
#include "filters/nn/ledger.h"

#include <assert.h>

enum {
    CHUNK_ROWS = 516,        /* stay in the cache from a product to its activation */
    PRODUCTS_PER_NUMBER = 8, /* multiply-adds in the time that a pass takes over one number */
};

static nn_rows chunk_at(nn_rows part, int32_t first) {
    return (nn_rows){first, part.end - first > CHUNK_ROWS ? first + CHUNK_ROWS : part.end};
}

/* The inputs. The bias may be absent; any after it are further blocks of the rows. */
enum { ROWS, WEIGHTS, BIAS };

typedef struct {
    activation kind;
    bool transposed; /* the weights are [outputs, inputs] */
    bool halves;
    const quantized *bytes;
    float *partials; /* [shares - 1, inputs + 1, outputs]: the gradients of weights and bias */
} dense_state;

/* Some columns of the rows, and the first row of the weights that they meet. */
typedef struct {
    nn_value *input; /* NULL after the last */
    int position;
    int64_t first;
} block;

static block first_block(const nn_value *self) {
    return (block){self->inputs[ROWS]};
}

static block next_block(const nn_value *self, block last) {
    int position = last.position == 0 ? BIAS + 1 : last.position + 1;
    return (block){position < self->input_count ? self->inputs[position] : NULL, position,
                   last.first + last.input->width};
}

static int64_t dense_work(const nn_value *self) {
    return self->rows * nn_whole_size(self->inputs[WEIGHTS]) / PRODUCTS_PER_NUMBER;
}

static strided weights_as(const nn_value *self, block own, bool transposed) {
    const nn_value *weights = self->inputs[WEIGHTS];
    return transposed == ((dense_state *)self->state)->transposed
               ? strided_rows(nn_row(weights, own.first), weights->width)
               : strided_columns(nn_row(weights, own.first), weights->width);
}

static bool in_halves(const nn_value *self) {
    return ((dense_state *)self->state)->halves;
}

static void dense_rows_forward(nn_value *self, nn_rows part) {
    const dense_state *state = self->state;
    const float *bias = self->inputs[BIAS] ? self->inputs[BIAS]->values : NULL;
    bool in_bytes = state->bytes && !self->learns;
    for (int32_t first = part.first; first < part.end; first += CHUNK_ROWS) {
        nn_rows chunk = chunk_at(part, first);
        float *out = nn_row(self, first);
        if (in_bytes)
            quantized_multiply(nn_row(self->inputs[ROWS], first), chunk.end - first, state->bytes,
                               bias, out);
        for (block own = first_block(self); own.input && !in_bytes; own = next_block(self, own))
            multiply(
                (multiplication){.rows = chunk.end - first,
                                 .depth = own.input->width,
                                 .width = self->width,
                                 .left = strided_rows(nn_row(own.input, first), own.input->width),
                                 .right = weights_as(self, own, false),
                                 .bias = bias,
                                 .out = out,
                                 .add = own.position > 0,
                                 .halves = state->halves});
        activation_apply(state->kind, out, out, nn_size(self, chunk));
    }
}

static void dense_forward(nn_value *self, nn_rows all) {
    nn_spread(self, dense_rows_forward, all.end, dense_work(self));
}

static void add_weight_slopes(const nn_value *self, block own, nn_rows chunk, float *sums,
                              bool begun) {
    const float *rows = nn_row(own.input, chunk.first);
    const float *slopes = nn_slope(self, chunk.first);
    bool transposed = ((dense_state *)self->state)->transposed;
    int32_t height = transposed ? self->width : own.input->width;
    int32_t width = self->inputs[WEIGHTS]->width;
    multiply((multiplication){.rows = height,
                              .depth = chunk.end - chunk.first,
                              .width = width,
                              .left = strided_columns(transposed ? slopes : rows, height),
                              .right = strided_rows(transposed ? rows : slopes, width),
                              .out = sums + own.first * width,
                              .add = begun,
                              .halves = in_halves(self)});
}

static void pass_to_block(const nn_value *self, block own, nn_rows chunk) {
    multiply((multiplication){.rows = chunk.end - chunk.first,
                              .depth = self->width,
                              .width = own.input->width,
                              .left = strided_rows(nn_slope(self, chunk.first), self->width),
                              .right = weights_as(self, own, true),
                              .out = nn_slope(own.input, chunk.first),
                              .add = own.input->begun,
                              .halves = in_halves(self)});
}

static int64_t partial_size(const nn_value *self) {
    return nn_whole_size(self->inputs[WEIGHTS]) + self->width;
}

static void dense_rows_backward(nn_value *self, nn_rows part) {
    const dense_state *state = self->state;
    nn_value *weights = self->inputs[WEIGHTS];
    float *weight_sums = weights->gradient;
    float *bias_sums = self->inputs[BIAS] ? self->inputs[BIAS]->gradient : NULL;
    if (part.share > 0) {
        weight_sums = state->partials + (part.share - 1) * partial_size(self);
        bias_sums = bias_sums ? weight_sums + partial_size(self) - self->width : NULL;
    }
    for (int32_t first = part.first; first < part.end; first += CHUNK_ROWS) {
        nn_rows chunk = chunk_at(part, first);
        float *slopes = nn_slope(self, first);
        if (state->kind != ACTIVATION_NONE)
            activation_chain(state->kind, slopes, nn_row(self, first), nn_size(self, chunk));
        if (bias_sums)
            floats_add_rows(bias_sums, slopes, chunk.end - first, self->width);
        for (block own = first_block(self); own.input; own = next_block(self, own)) {
            if (weights->learns)
                add_weight_slopes(self, own, chunk, weight_sums,
                                  weights->begun || first > part.first);
            if (own.input->learns)
                pass_to_block(self, own, chunk);
        }
    }
}

static void dense_backward(nn_value *self, nn_rows all) {
    dense_state *state = self->state;
    nn_value *weights = self->inputs[WEIGHTS];
    nn_value *bias = self->inputs[BIAS];
    /* A value times itself would have threads adding to the same rows. */
    int64_t work = weights == self->inputs[ROWS] ? 0 : dense_work(self);
    int others = nn_threads(self->tape, work) - 1;
    int64_t size = partial_size(self);
    state->partials = NN_ZEROS(self->tape, float, others *size);
    if (weights->learns && self->rows <= others)
        nn_sums(weights);
    if (bias && bias->learns)
        nn_sums(bias);
    nn_spread(self, dense_rows_backward, all.end, work);
    for (int other = 0; other < others; other++) {
        const float *partial = state->partials + other * size;
        if (weights->learns)
            floats_scale(weights->gradient, partial, 1, size - self->width, true);
        if (bias && bias->learns)
            floats_scale(bias->gradient, partial + size - self->width, 1, self->width, true);
    }
    nn_scratch_free(self->tape, state->partials);
}

static const nn_operation linear = {dense_forward, dense_backward, .reads_inputs = true,
                                    .whole_forward = true, .whole_backward = true};

nn_value *nn_dense_joined(nn_value *const *blocks, int count, nn_layer layer, activation kind) {
    nn_tape *tape = blocks[0]->tape;
    assert(count >= 1 && count <= (layer.bias ? NN_MOST_BLOCKS : 1));
    nn_value *inputs[NN_MOST_INPUTS + 1] = {blocks[0], nn_use(tape, layer.weights),
                                            nn_leaf(tape, layer.bias)};
    int32_t width = blocks[0]->width;
    for (int at = 1; at < count; at++) {
        assert(blocks[at]->rows == blocks[0]->rows);
        inputs[BIAS + at] = blocks[at];
        width += blocks[at]->width;
    }
    assert(width == layer.weights->rows);
    dense_state *state =
        NN_STATE(tape, dense_state, .kind = fusable(kind), .halves = layer.weights->halves,
                 .bytes = count == 1 ? layer.weights->bytes : NULL);
    nn_value *result = nn_apply(&linear, blocks[0]->rows, layer.weights->width, inputs, state);
    result->kept = result->learns && fusable(kind) != ACTIVATION_NONE;
    return with_unfused(result, kind);
}

nn_value *nn_dense(nn_value *input, nn_layer layer, activation kind) {
    return nn_dense_joined(&input, 1, layer, kind);
}

nn_value *nn_products(nn_value *left, nn_value *right) {
    assert(left->width == right->width);
    return nn_apply(&linear, left->rows, right->rows, NN_INPUTS(left, right),
                    NN_STATE(left->tape, dense_state, .transposed = true));
}

nn_value *nn_times(nn_value *left, nn_value *right) {
    assert(left->width == right->rows);
    return nn_apply(&linear, left->rows, right->width, NN_INPUTS(left, right),
                    NN_STATE(left->tape, dense_state, .transposed = false));
}
