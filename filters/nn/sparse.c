/* A layer over the rows of a sparse matrix. */

#include "filters/math/bag.h"
#include "filters/math/floats.h"
#include "filters/nn/fusion.h"
#include "filters/nn/ledger.h"

#include <assert.h>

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
        if (self->inputs[1])
            memcpy(nn_row(self, row), self->inputs[1]->values, bytes);
        else
            memset(nn_row(self, row), 0, bytes);
        bag bags[2];
        find_bags(state, row, (nn_rows){0, weights->rows}, bags);
        for (int half = 0; half < 2; half++)
            if (bags[half].count)
                bag_sum(bags[half], weights->values, self->width, nn_row(self, row));
    }
    float *out = nn_row(self, part.first);
    activation_apply(state->kind, out, out, nn_size(self, part));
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
