/* The denominator of a sampled softmax. Groups share no row, so each is one thread's alone. The
 * way back finds each block's products again, which is quicker than fetching them from memory. */

#include "filters/math/floats.h"
#include "filters/math/layers/activation.h"
#include "filters/math/matrix.h"
#include "filters/math/multiply.h"
#include "filters/nn/extend.h"
#include "filters/nn/ranking.h"

#include <assert.h>
#include <sys/param.h>

enum { BLOCK_ROWS = 126, PRODUCTS_PER_NUMBER = 8 };

typedef struct {
    const float *offsets;
    int32_t groups;
    float scale;
    int64_t most_keys; /* in a group */
    int64_t work;      /* for each query */
    float *scratch;    /* [shares, width + BLOCK_ROWS, most_keys] */
} partitioning;

typedef struct {
    nn_rows queries;
    nn_rows keys;
    int32_t key_count;
    float *transposed; /* [width, key_count]: the keys, times the scale */
    float *shares;     /* [BLOCK_ROWS, key_count]: a block's softmax */
} group;

static nn_rows run_of(const nn_value *whole, int64_t at, int32_t groups) {
    return (nn_rows){(int32_t)(whole->rows * at / groups),
                     (int32_t)(whole->rows * (at + 1) / groups)};
}

static group open_group(const nn_value *self, int32_t at, int share) {
    const partitioning *with = self->state;
    const nn_value *keys = self->inputs[1];
    group opened = {run_of(self, at, with->groups), run_of(keys, at, with->groups)};
    opened.key_count = opened.keys.end - opened.keys.first;
    opened.transposed = with->scratch + share * with->most_keys * (keys->width + BLOCK_ROWS);
    opened.shares = opened.transposed + with->most_keys * keys->width;
    matrix_transpose(&(matrix){opened.key_count, keys->width, nn_row(keys, opened.keys.first)},
                     opened.transposed);
    floats_scale(opened.transposed, opened.transposed, with->scale, nn_size(keys, opened.keys),
                 false);
    return opened;
}

/* Leaves the softmax of the queries from `first` on in `shares`, and gives how many it took. */
static int32_t find_block(const nn_value *self, const group *own, int32_t first,
                          float *partitions) {
    const partitioning *with = self->state;
    const nn_value *queries = self->inputs[0];
    int32_t rows = MIN(BLOCK_ROWS, own->queries.end - first);
    multiply((multiplication){.rows = rows,
                              .depth = queries->width,
                              .width = own->key_count,
                              .left = strided_rows(nn_row(queries, first), queries->width),
                              .right = strided_rows(own->transposed, own->key_count),
                              .bias = with->offsets + own->keys.first,
                              .out = own->shares});
    for (int64_t row = 0; row < rows; row++) {
        float *scores = own->shares + row * own->key_count;
        partitions[row] = activation_softmax(scores, scores, own->key_count);
    }
    return rows;
}

static void groups_forward(nn_value *self, nn_rows part) {
    for (int32_t at = part.first; at < part.end; at++) {
        group own = open_group(self, at, part.share);
        for (int32_t first = own.queries.first; first < own.queries.end; first += BLOCK_ROWS)
            find_block(self, &own, first, nn_row(self, first));
    }
}

static void block_backward(nn_value *self, const group *own, int32_t first) {
    nn_value *queries = self->inputs[0];
    nn_value *keys = self->inputs[1];
    float scale = ((const partitioning *)self->state)->scale;
    int32_t rows = find_block(self, own, first, (float[BLOCK_ROWS]){0});
    for (int64_t row = 0; row < rows; row++) {
        float *slopes = own->shares + row * own->key_count;
        floats_scale(slopes, slopes, scale * *nn_slope(self, first + row), own->key_count, false);
    }
    if (queries->learns)
        multiply((multiplication){.rows = rows,
                                  .depth = own->key_count,
                                  .width = keys->width,
                                  .left = strided_rows(own->shares, own->key_count),
                                  .right = strided_rows(nn_row(keys, own->keys.first), keys->width),
                                  .out = nn_slope(queries, first),
                                  .add = queries->begun});
    if (keys->learns)
        multiply((multiplication){.rows = own->key_count,
                                  .depth = rows,
                                  .width = keys->width,
                                  .left = strided_columns(own->shares, own->key_count),
                                  .right = strided_rows(nn_row(queries, first), keys->width),
                                  .out = nn_slope(keys, own->keys.first),
                                  .add = true});
}

static void groups_backward(nn_value *self, nn_rows part) {
    nn_value *keys = self->inputs[1];
    for (int32_t at = part.first; at < part.end; at++) {
        group own = open_group(self, at, part.share);
        if (keys->learns && !keys->begun)
            memset(nn_slope(keys, own.keys.first), 0,
                   (size_t)nn_size(keys, own.keys) * sizeof(float));
        for (int32_t first = own.queries.first; first < own.queries.end; first += BLOCK_ROWS)
            block_backward(self, &own, first);
    }
}

static void forward(nn_value *self, nn_rows all) {
    const partitioning *with = self->state;
    nn_spread(self, groups_forward, with->groups, all.end * with->work);
}

static void backward(nn_value *self, nn_rows all) {
    const partitioning *with = self->state;
    nn_spread(self, groups_backward, with->groups, all.end * with->work);
}

nn_value *nn_log_partition(nn_value *queries, nn_value *keys, const float *offsets, int32_t groups,
                           float scale) {
    static const nn_operation partition = {forward, backward, .reads_inputs = true,
                                           .whole_forward = true, .whole_backward = true};
    assert(queries != keys && queries->width == keys->width && groups >= 1 && groups <= keys->rows);
    nn_tape *tape = keys->tape;
    int64_t most_keys = howmany(keys->rows, groups);
    int64_t per_share = most_keys * (keys->width + BLOCK_ROWS);
    return nn_apply(&partition, queries->rows, 1, NN_INPUTS(queries, keys),
                    NN_STATE(tape, partitioning, offsets, groups, scale, most_keys,
                             most_keys * keys->width / PRODUCTS_PER_NUMBER,
                             NN_NEW(tape, float, per_share *nn_threads(tape, INT64_MAX))));
}
