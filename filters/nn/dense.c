/* Matrix products: layers over dense or sparse rows, and all pairs of rows. */

#include "filters/math/bag.h"
#include "filters/math/floats.h"
#include "filters/math/multiply.h"
#include "filters/nn/ledger.h"
#include "filters/nn/operations.h"

#include <assert.h>

enum {
    CHUNK_ROWS = 516,        /* stay in the cache from a product to its activation */
    PRODUCTS_PER_NUMBER = 8, /* multiply-adds in the time that a pass takes over one number */
};

/* GELU's slope cannot be told from its result, so it is an operation of its own. */
static activation fusable(activation kind) {
    return kind == ACTIVATION_GELU ? ACTIVATION_NONE : kind;
}

static nn_value *with_unfused(nn_value *result, activation kind) {
    if (fusable(kind) == kind)
        return result;
    nn_value *activated = nn_activate(result, kind);
    nn_release(result);
    return activated;
}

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

/* The inputs are the weights and perhaps a bias. */
typedef struct {
    activation kind;
    const sparse *matrix;
    const int32_t *rows;
    const int32_t *skipped;
    int64_t work;
} sparse_state;

static bag bag_between(const sparse *matrix, int64_t first, int64_t end) {
    return (bag){(int32_t)(end - first), matrix->indices + first,
                 matrix->values ? matrix->values + first : NULL};
}

/* The entries of input row `at` in these columns: those before the skipped one, and those after. */
static void find_bags(const sparse_state *state, int32_t at, nn_rows columns, bag bags[2]) {
    const sparse *matrix = state->matrix;
    int32_t row = state->rows ? state->rows[at] : at;
    int64_t start = matrix->starts[row];
    int64_t first = start;
    int64_t end = matrix->starts[row + 1];
    if (columns.first > 0)
        first += sorted_below(matrix->indices + start, sparse_length(matrix, row), columns.first);
    if (columns.end < matrix->columns)
        end =
            start + sorted_below(matrix->indices + start, sparse_length(matrix, row), columns.end);
    int64_t gap = state->skipped ? sparse_find(matrix, row, state->skipped[at]) : -1;
    bool split = gap >= first && gap < end;
    bags[0] = bag_between(matrix, first, split ? gap : end);
    bags[1] = bag_between(matrix, split ? gap + 1 : end, end);
}

static void sparse_rows_forward(nn_value *self, nn_rows part) {
    const sparse_state *state = self->state;
    const nn_value *weights = self->inputs[0];
    size_t bytes = (size_t)self->width * sizeof(float);
    for (int32_t row = part.first; row < part.end; row++) {
        float *out = nn_row(self, row);
        if (self->inputs[1])
            memcpy(out, self->inputs[1]->values, bytes);
        else
            memset(out, 0, bytes);
        bag bags[2];
        find_bags(state, row, (nn_rows){0, weights->rows}, bags);
        for (int half = 0; half < 2 && (half == 0 || bags[half].count); half++)
            bag_sum(bags[half], weights->values, self->width, out);
        activation_apply(state->kind, out, out, self->width);
    }
}

static void sparse_forward(nn_value *self, nn_rows all) {
    nn_spread(self, sparse_rows_forward, all.end, ((sparse_state *)self->state)->work);
}

/* `part` is rows of the weights, so no two threads add to one. */
static void scatter_to_weights(nn_value *self, nn_rows part) {
    nn_value *weights = self->inputs[0];
    const nn_account *account = nn_account_by_rows(weights);
    if (!account && !weights->begun)
        memset(nn_slope(weights, part.first), 0, (size_t)nn_size(weights, part) * sizeof(float));
    for (int32_t row = 0; row < self->rows; row++) {
        bag bags[2];
        find_bags(self->state, row, part, bags);
        for (int half = 0; half < 2; half++)
            if (bags[half].count)
                bag_scatter(bags[half], weights->gradient, account ? account->places : NULL,
                            self->width, nn_slope(self, row));
    }
}

static void place_rows(const nn_value *self, nn_account *account) {
    int32_t placed = account->used_count;
    for (int32_t row = 0; row < self->rows && account->used_count < account->leaf.rows; row++) {
        bag bags[2];
        find_bags(self->state, row, (nn_rows){0, account->leaf.rows}, bags);
        for (int half = 0; half < 2; half++)
            for (int32_t at = 0; at < bags[half].count; at++)
                nn_account_place(account, bags[half].rows[at]);
    }
    memset(nn_slope(&account->leaf, placed), 0,
           (size_t)nn_size(self, (nn_rows){placed, account->used_count}) * sizeof(float));
}

static void sparse_backward(nn_value *self, nn_rows all) {
    const sparse_state *state = self->state;
    nn_value *weights = self->inputs[0];
    nn_value *bias = self->inputs[1];
    activation_chain(state->kind, self->gradient, self->values, nn_size(self, all));
    if (bias && bias->learns)
        floats_add_rows(nn_sums(bias), self->gradient, self->rows, self->width);
    if (!weights->learns)
        return;
    if (nn_account_by_rows(weights))
        place_rows(self, nn_account_by_rows(weights));
    nn_spread(self, scatter_to_weights, weights->rows, state->work);
}

nn_value *nn_sparse_dense(nn_tape *tape, const sparse *input, const int32_t *rows,
                          const int32_t *skipped, int32_t count, nn_layer layer, activation kind) {
    static const nn_operation product = {sparse_forward, sparse_backward, .reads_result = true,
                                         .whole_forward = true, .whole_backward = true};
    assert(input->columns == layer.weights->rows);
    int64_t entries = count;
    for (int32_t at = 0; at < count; at++)
        entries += sparse_length(input, rows ? rows[at] : at);
    sparse_state *state = NN_STATE(tape, sparse_state, fusable(kind), input, rows, skipped,
                                   entries * layer.weights->width);
    nn_value *const *inputs = NN_INPUTS(nn_leaf(tape, layer.weights), nn_leaf(tape, layer.bias));
    return with_unfused(nn_apply(&product, count, layer.weights->width, inputs, state), kind);
}
