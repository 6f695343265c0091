#include "filters/models/dmf/tower.h"

#include "filters/math/random.h"
#include "filters/nn/extend.h"
#include "filters/nn/operations.h"

tower tower_new(nn_network *network, const char *name, int32_t inputs, const integer_list *hidden,
                int32_t outputs) {
    tower self = {.depth = hidden->count + 1};
    for (int at = 0; at < self.depth; at++) {
        int32_t width = at < hidden->count ? (int32_t)hidden->values[at] : outputs;
        self.layers[at] =
            nn_layer_new(network, text_format(network->memory, "%s/%d", name, at), inputs, width);
        inputs = width;
    }
    return self;
}

/* From the sums of the first layer to the top. */
static nn_value *climb(const tower *self, nn_value *sums) {
    nn_value *level = nn_activate(sums, ACTIVATION_RELU);
    for (int at = 1; at < self->depth; at++)
        level = nn_dense(level, self->layers[at], ACTIVATION_RELU);
    return nn_normalize(level);
}

static nn_value *first_sums(nn_tape *tape, const tower *self, const sparse *input,
                            const int32_t *rows, int32_t count) {
    return nn_sparse_dense(tape, input, rows, count, self->layers[0], ACTIVATION_NONE);
}

nn_value *tower_vectors(const tower *self, nn_tape *tape, const sparse *rows) {
    return climb(self, first_sums(tape, self, rows, NULL, rows->rows));
}

/* Which entries of the input a step reads, and what it multiplies them by. */
typedef struct {
    uint64_t seed;
    uint64_t dropped; /* out of 2^32 */
    float scale;
} thinning;

static bool survives(thinning mask, int32_t row, int32_t index) {
    return random_mix(mask.seed + ((uint64_t)row << 32) + index) >> 32 >= mask.dropped;
}

static sparse *sparse_on(nn_tape *tape, int32_t rows, int32_t columns, int64_t entries) {
    sparse *self = NN_NEW(tape, sparse, 1);
    *self = (sparse){rows, columns, NN_NEW(tape, int64_t, rows + 1), NN_NEW(tape, int32_t, entries),
                     NN_NEW(tape, float, entries)};
    self->starts[0] = 0;
    return self;
}

static sparse *thinned(nn_tape *tape, const sparse *input, const int32_t *rows, int32_t count,
                       thinning mask) {
    int64_t entries = 0;
    for (int32_t row = 0; row < count; row++)
        entries += sparse_length(input, rows[row]);
    sparse *left = sparse_on(tape, count, input->columns, entries);
    int64_t kept = 0;
    for (int32_t row = 0; row < count; row++) {
        FOR_ENTRIES (at, input, rows[row]) {
            int32_t index = input->indices[at];
            left->indices[kept] = index;
            left->values[kept] = mask.scale * sparse_value(input, at);
            kept += survives(mask, rows[row], index);
        }
        left->starts[row + 1] = kept;
    }
    return left;
}

/* [count, first width]. A long row is costly and comes often, so each is added up once. */
static nn_value *shared_sums(nn_tape *tape, const tower *self, const int32_t *rows, int32_t count,
                             thinning mask) {
    int64_t size = 2 * (int64_t)count;
    int32_t *slots = memset(NN_NEW(tape, int32_t, size), 0xff, size * sizeof(int32_t));
    int32_t *distinct = NN_NEW(tape, int32_t, count);
    int32_t *places = NN_NEW(tape, int32_t, count);
    int32_t found = 0;
    for (int32_t at = 0; at < count; at++) {
        int64_t slot = (int64_t)((random_mix(rows[at]) >> 32) * size >> 32);
        while (slots[slot] >= 0 && distinct[slots[slot]] != rows[at])
            slot = slot + 1 < size ? slot + 1 : 0;
        if (slots[slot] < 0) {
            slots[slot] = found;
            distinct[found++] = rows[at];
        }
        places[at] = slots[slot];
    }
    const sparse *input = &self->input;
    if (mask.dropped) {
        input = thinned(tape, input, distinct, found, mask);
        distinct = NULL;
    }
    return nn_gather(first_sums(tape, self, input, distinct, found), places, count);
}

nn_value *tower_blind_vectors(const tower *self, nn_tape *tape, const int32_t *rows, int32_t count,
                              partners unseen) {
    thinning mask = {nn_draw(tape), (uint64_t)(self->dropout * 0x1p32),
                     (float)(1 / (1 - self->dropout))};
    sparse *pairs = sparse_on(tape, count, self->input.columns, unseen.count);
    for (int32_t row = 0, kept = 0; row < count; row++) {
        if (row < unseen.count && survives(mask, rows[row], unseen.columns[row])) {
            pairs->indices[kept] = unseen.columns[row];
            pairs->values[kept++] = mask.scale * unseen.values[row];
        }
        pairs->starts[row + 1] = kept;
    }
    nn_layer unbiased = {self->layers[0].weights};
    nn_value *own = nn_sparse_dense(tape, pairs, NULL, count, unbiased, ACTIVATION_NONE);
    return climb(self, nn_add_scaled(shared_sums(tape, self, rows, count, mask), own, -1));
}
