/* Matrix products: the dense layer, and all pairs of rows. */

#include "filters/math/floats.h"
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

/* The inputs are the rows, the weights and perhaps a bias. */
typedef struct {
    activation kind;
    bool transposed; /* the weights are [outputs, inputs] */
    float *partials; /* [shares - 1, inputs + 1, outputs]: the gradients of weights and bias */
} dense_state;

static int64_t dense_work(const nn_value *self) {
    return (int64_t)self->rows * self->width * self->inputs[0]->width / PRODUCTS_PER_NUMBER;
}

static strided weights_as(const nn_value *self, bool transposed) {
    const nn_value *weights = self->inputs[1];
    return transposed == ((dense_state *)self->state)->transposed
               ? strided_rows(weights->values, weights->width)
               : strided_columns(weights->values, weights->width);
}

static void dense_rows_forward(nn_value *self, nn_rows part) {
    const nn_value *input = self->inputs[0];
    for (int32_t first = part.first; first < part.end; first += CHUNK_ROWS) {
        nn_rows chunk = chunk_at(part, first);
        float *out = nn_row(self, first);
        multiply((multiplication){.rows = chunk.end - first,
                                  .depth = input->width,
                                  .width = self->width,
                                  .left = strided_rows(nn_row(input, first), input->width),
                                  .right = weights_as(self, false),
                                  .bias = self->inputs[2] ? self->inputs[2]->values : NULL,
                                  .out = out});
        activation_apply(((dense_state *)self->state)->kind, out, out, nn_size(self, chunk));
    }
}

static void dense_forward(nn_value *self, nn_rows all) {
    nn_spread(self, dense_rows_forward, all.end, dense_work(self));
}

static void add_weight_slopes(const nn_value *self, nn_rows chunk, float *sums, bool begun) {
    const nn_value *input = self->inputs[0];
    const float *rows = nn_row(input, chunk.first);
    const float *slopes = nn_slope(self, chunk.first);
    bool transposed = ((dense_state *)self->state)->transposed;
    const nn_value *weights = self->inputs[1];
    multiply((multiplication){.rows = weights->rows,
                              .depth = chunk.end - chunk.first,
                              .width = weights->width,
                              .left = strided_columns(transposed ? slopes : rows, weights->rows),
                              .right = strided_rows(transposed ? rows : slopes, weights->width),
                              .out = sums,
                              .add = begun});
}

static int64_t partial_size(const nn_value *self) {
    return ((int64_t)self->inputs[0]->width + 1) * self->width;
}

static void dense_rows_backward(nn_value *self, nn_rows part) {
    const dense_state *state = self->state;
    nn_value *input = self->inputs[0];
    nn_value *weights = self->inputs[1];
    float *weight_sums = weights->gradient;
    float *bias_sums = self->inputs[2] ? self->inputs[2]->gradient : NULL;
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
        if (weights->learns)
            add_weight_slopes(self, chunk, weight_sums, weights->begun || first > part.first);
        if (input->learns)
            multiply((multiplication){.rows = chunk.end - first,
                                      .depth = self->width,
                                      .width = input->width,
                                      .left = strided_rows(slopes, self->width),
                                      .right = weights_as(self, true),
                                      .out = nn_slope(input, first),
                                      .add = input->begun});
    }
}

static void dense_backward(nn_value *self, nn_rows all) {
    dense_state *state = self->state;
    nn_value *weights = self->inputs[1];
    nn_value *bias = self->inputs[2];
    /* A value times itself would have threads adding to the same rows. */
    int64_t work = weights == self->inputs[0] ? 0 : dense_work(self);
    int others = nn_threads(self->tape, work) - 1;
    int64_t size = partial_size(self);
    state->partials = NN_NEW(self->tape, float, others *size);
    memset(state->partials, 0, (size_t)(others * size) * sizeof(float));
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

nn_value *nn_dense(nn_value *input, nn_layer layer, activation kind) {
    nn_tape *tape = input->tape;
    assert(input->width == layer.weights->rows);
    nn_value *result =
        nn_apply(&linear, input->rows, layer.weights->width,
                 NN_INPUTS(input, nn_use(tape, layer.weights), nn_leaf(tape, layer.bias)),
                 NN_STATE(tape, dense_state, .kind = fusable(kind)));
    result->kept = result->learns && fusable(kind) != ACTIVATION_NONE;
    return with_unfused(result, kind);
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
