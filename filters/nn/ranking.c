#include "filters/nn/ranking.h"

#include "filters/math/floats.h"
#include "filters/math/layers/activation.h"
#include "filters/math/vector.h"
#include "filters/nn/extend.h"

#include <assert.h>

enum {
    PAIRS_AHEAD = 8,
    STRIPE = 64, /* neighbouring rows that one thread adds to */
};

typedef struct {
    const int32_t *sides[2];
    float scale;
} pairing;

static int64_t pair_work(const nn_value *self) {
    return 4 * (int64_t)self->rows * self->inputs[0]->width;
}

static void dots_of(nn_value *self, nn_rows part) {
    const pairing *with = self->state;
    const nn_value *vectors = self->inputs[0];
    for (int32_t at = part.first; at < part.end; at++) {
        for (int side = 0; side < 2 && at + PAIRS_AHEAD < part.end; side++)
            vector_prefetch(nn_row(vectors, with->sides[side][at + PAIRS_AHEAD]), vectors->width);
        self->values[at] =
            with->scale * vector_dot(nn_row(vectors, with->sides[0][at]),
                                     nn_row(vectors, with->sides[1][at]), vectors->width);
    }
}

static void dots_forward(nn_value *self, nn_rows all) {
    nn_spread(self, dots_of, all.end, pair_work(self));
}

static bool owns(nn_rows part, int32_t row) {
    return row / STRIPE % part.shares == part.share;
}

/* Each thread goes through all pairs, and adds only to the rows that it owns. */
static void add_partners(nn_value *self, nn_rows part) {
    const pairing *with = self->state;
    nn_value *vectors = self->inputs[0];
    for (int side = 0; side < 2; side++) {
        const int32_t *rows = with->sides[side];
        const int32_t *partners = with->sides[1 - side];
        for (int32_t at = 0; at < self->rows; at++) {
            int32_t ahead = at + PAIRS_AHEAD;
            if (ahead < self->rows && owns(part, rows[ahead])) {
                vector_prefetch(nn_slope(vectors, rows[ahead]), vectors->width);
                vector_prefetch(nn_row(vectors, partners[ahead]), vectors->width);
            }
            if (owns(part, rows[at]))
                floats_scale(nn_slope(vectors, rows[at]), nn_row(vectors, partners[at]),
                             with->scale * self->gradient[at], vectors->width, true);
        }
    }
}

static void dots_backward(nn_value *self, nn_rows all) {
    nn_sums(self->inputs[0]);
    nn_spread(self, add_partners, all.end, pair_work(self));
}

nn_value *nn_pair_dots(nn_value *vectors, const int32_t *left, const int32_t *right, int32_t count,
                       float scale) {
    static const nn_operation dots = {dots_forward, dots_backward, .reads_inputs = true,
                                      .whole_forward = true, .whole_backward = true};
    return nn_apply(&dots, count, 1, NN_INPUTS(vectors),
                    NN_STATE(vectors->tape, pairing, {left, right}, scale));
}

/* The state is other - liked, for each of the others. */
static void bpr_forward(nn_value *self, nn_rows all) {
    const nn_value *liked = self->inputs[0];
    const nn_value *others = self->inputs[1];
    float *gaps = self->state;
    for (int32_t first = 0; first < others->rows; first += liked->rows)
        floats_blend(gaps + first, others->values + first, 1, liked->values, -1, liked->rows,
                     false);
    *nn_row(self, all.first) = (float)(activation_softplus_sum(gaps, others->rows) / others->rows);
}

static void bpr_backward(nn_value *self, nn_rows all) {
    nn_value *liked = self->inputs[0];
    nn_value *others = self->inputs[1];
    float *gaps = self->state;
    float scale = *nn_slope(self, all.first) / (float)others->rows;
    activation_apply(ACTIVATION_SIGMOID, gaps, gaps, others->rows);
    if (others->learns)
        floats_scale(others->gradient, gaps, scale, others->rows, others->begun);
    for (int32_t first = 0; liked->learns && first < others->rows; first += liked->rows)
        floats_scale(nn_sums(liked), gaps + first, -scale, liked->rows, true);
}

nn_value *nn_bpr(nn_value *liked, nn_value *others) {
    static const nn_operation bpr = {bpr_forward, bpr_backward, .whole_forward = true,
                                     .whole_backward = true};
    assert(liked->width == 1 && others->width == 1 && others->rows % liked->rows == 0);
    return nn_apply(&bpr, 1, 1, NN_INPUTS(liked, others), NN_NEW(liked->tape, float, others->rows));
}
