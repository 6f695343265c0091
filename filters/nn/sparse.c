/* A layer over the rows of a sparse matrix. */

#include "filters/math/floats.h"
#include "filters/math/layers/bag.h"
#include "filters/nn/fusion.h"
#include "filters/nn/ledger.h"

#include <assert.h>
#include <sys/param.h>

enum {
    BLOCK_NUMBERS = 1 << 16, /* of weights: they stay in the second cache while rows visit them */
    SWEPT_ROWS = 1024,       /* of the input go through the blocks together */
    LEAST_VISIT = 16,        /* entries of a row in a block, on average, for blocks to pay */
    AHEAD = 2,
};

/* The inputs are the weights and perhaps a bias. */
typedef struct {
    activation kind;
    const sparse *matrix;
    const int32_t *rows;
    int64_t work;
} sparse_state;

/* The entries of input row `at` in these columns. */
static bag find_bag(const sparse_state *state, int32_t at, nn_rows columns) {
    const sparse *matrix = state->matrix;
    int32_t row = state->rows ? state->rows[at] : at;
    const int32_t *indices = matrix->indices + matrix->starts[row];
    int32_t length = sparse_length(matrix, row);
    int32_t first = columns.first > 0 ? sorted_below(indices, length, columns.first) : 0;
    int32_t end =
        columns.end < matrix->columns ? sorted_below(indices, length, columns.end) : length;
    return (bag){end - first, indices + first,
                 matrix->values ? matrix->values + matrix->starts[row] + first : NULL};
}

/* Takes the entries below `limit` off the front of a bag. */
static bag take_below(bag *self, int32_t limit) {
    enum { LEAP = 16 };
    int32_t count = 0;
    while (count + LEAP <= self->count && self->rows[count + LEAP - 1] < limit)
        count += LEAP;
    count += sorted_below(self->rows + count, MIN(LEAP, self->count - count), limit);
    bag taken = {count, self->rows, self->weights};
    *self = (bag){self->count - count, self->rows + count,
                  self->weights ? self->weights + count : NULL};
    return taken;
}

/* Starts to fetch about the first of so many pieces of a bag. */
static void prefetch_front(bag self, int32_t pieces) {
    enum { LINE = 16, MOST = 16 * LINE };
    for (int32_t at = 0, end = MIN(MIN(self.count / pieces + 2 * LINE, MOST), self.count); at < end;
         at += LINE)
        __builtin_prefetch(self.rows + at);
}

typedef void visit(nn_value *self, int32_t row, bag entries);

static void sweep_rows(nn_value *self, int32_t first, int32_t count, nn_rows columns, visit *use) {
    bag bags[SWEPT_ROWS];
    int64_t entries = 0;
    for (int32_t at = 0; at < count; at++) {
        bags[at] = find_bag(self->state, first + at, columns);
        entries += bags[at].count;
    }
    int64_t reach = columns.end - columns.first;
    int64_t blocks =
        MIN(howmany(reach * self->width, BLOCK_NUMBERS), entries / count / LEAST_VISIT);
    blocks = MAX(blocks, 1);
    for (int64_t block = 1; block <= blocks; block++) {
        int32_t limit = columns.first + (int32_t)(reach * block / blocks);
        for (int32_t at = 0; at < count; at++) {
            if (at + AHEAD < count)
                prefetch_front(bags[at + AHEAD], (int32_t)(blocks - block + 1));
            if (bags[at].count)
                use(self, first + at, block < blocks ? take_below(&bags[at], limit) : bags[at]);
        }
    }
}

/* Visits these input rows' entries in these columns. A row's come in order, and so do a column's.
 */
static void sweep(nn_value *self, nn_rows rows, nn_rows columns, visit *use) {
    for (int32_t first = rows.first; first < rows.end; first += SWEPT_ROWS)
        sweep_rows(self, first, MIN(SWEPT_ROWS, rows.end - first), columns, use);
}

static void add_weights(nn_value *self, int32_t row, bag entries) {
    bag_sum(entries, self->inputs[0]->values, self->width, nn_row(self, row));
}

static void sparse_rows_forward(nn_value *self, nn_rows part) {
    const sparse_state *state = self->state;
    size_t bytes = (size_t)self->width * sizeof(float);
    for (int32_t row = part.first; row < part.end; row++) {
        if (self->inputs[1])
            memcpy(nn_row(self, row), self->inputs[1]->values, bytes);
        else
            memset(nn_row(self, row), 0, bytes);
    }
    sweep(self, part, (nn_rows){0, self->inputs[0]->rows}, add_weights);
    float *out = nn_row(self, part.first);
    activation_apply(state->kind, out, out, nn_size(self, part));
}

static void sparse_forward(nn_value *self, nn_rows all) {
    nn_spread(self, sparse_rows_forward, all.end, ((sparse_state *)self->state)->work);
}

static void add_slopes(nn_value *self, int32_t row, bag entries) {
    nn_value *weights = self->inputs[0];
    const nn_account *account = nn_account_by_rows(weights);
    bag_scatter(entries, weights->gradient, account ? account->places : NULL, self->width,
                nn_slope(self, row));
}

/* `part` is rows of the weights, so no two threads add to one. */
static void scatter_to_weights(nn_value *self, nn_rows part) {
    nn_value *weights = self->inputs[0];
    if (!nn_account_by_rows(weights) && !weights->begun)
        memset(nn_slope(weights, part.first), 0, (size_t)nn_size(weights, part) * sizeof(float));
    sweep(self, (nn_rows){0, self->rows}, part, add_slopes);
}

static void place_rows(const nn_value *self, nn_account *account) {
    int32_t placed = account->used_count;
    for (int32_t row = 0; row < self->rows && account->used_count < account->leaf.rows; row++) {
        bag entries = find_bag(self->state, row, (nn_rows){0, account->leaf.rows});
        for (int32_t at = 0; at < entries.count; at++)
            nn_account_place(account, entries.rows[at]);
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

nn_value *nn_sparse_dense(nn_tape *tape, const sparse *input, const int32_t *rows, int32_t count,
                          nn_layer layer, activation kind) {
    static const nn_operation product = {sparse_forward, sparse_backward, .reads_result = true,
                                         .whole_forward = true, .whole_backward = true};
    assert(input->columns == layer.weights->rows);
    int64_t entries = count;
    for (int32_t at = 0; at < count; at++)
        entries += sparse_length(input, rows ? rows[at] : at);
    sparse_state *state =
        NN_STATE(tape, sparse_state, fusable(kind), input, rows, entries * layer.weights->width);
    nn_value *const *inputs = NN_INPUTS(nn_leaf(tape, layer.weights), nn_leaf(tape, layer.bias));
    return with_unfused(nn_apply(&product, count, layer.weights->width, inputs, state), kind);
}
