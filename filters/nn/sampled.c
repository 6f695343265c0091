/* The sampled softmax. The operation gives the log of each query's sum over the draws, and the rest
 * is the loss of BPR. */

#include "filters/math/floats.h"
#include "filters/math/random.h"
#include "filters/nn/extend.h"
#include "filters/nn/operations.h"
#include "filters/nn/ranking.h"

#include <assert.h>

/* Not infinite, so that a query whose draws are all hits has a loss of 0. */
#define LEFT_OUT (-1e30F)

enum { NO_DRAW = -1 };

/* The draws, chained by a hash of their items. */
typedef struct {
    const int32_t *items; /* [drawn] */
    uint64_t mask;
    int32_t *latest;  /* [mask + 1] */
    int32_t *earlier; /* [drawn] */
} draw_index;

static draw_index index_draws(nn_tape *tape, nn_sample sample) {
    uint64_t slots = (uint64_t)4 << (63 - __builtin_clzll((uint64_t)sample.drawn));
    draw_index self = {sample.items + sample.liked, slots - 1, NN_NEW(tape, int32_t, slots),
                       NN_NEW(tape, int32_t, sample.drawn)};
    memset(self.latest, NO_DRAW, slots * sizeof(int32_t));
    for (int32_t draw = 0; draw < sample.drawn; draw++) {
        int32_t *slot = self.latest + (random_mix((uint64_t)self.items[draw]) & self.mask);
        self.earlier[draw] = *slot;
        *slot = draw;
    }
    return self;
}

static void leave_out(const draw_index *draws, int32_t item, float *scores) {
    int32_t draw = draws->latest[random_mix((uint64_t)item) & draws->mask];
    for (; draw != NO_DRAW; draw = draws->earlier[draw])
        if (draws->items[draw] == item)
            scores[draw] = LEFT_OUT;
}

typedef struct {
    nn_sample sample;
    draw_index draws;
    float *chances; /* [queries, drawn] */
} sampling;

static float *chances_of(const sampling *with, int64_t query) {
    return with->chances + query * with->sample.drawn;
}

static void sums_forward(nn_value *self, nn_rows part) {
    const sampling *with = self->state;
    nn_sample sample = with->sample;
    for (int32_t query = part.first; query < part.end; query++) {
        const float *scores = nn_row(self->inputs[0], query);
        floats_blend(chances_of(with, query), scores, 1,
                     sample.log_expected ? sample.log_expected : scores,
                     sample.log_expected ? -1 : 0, sample.drawn, false);
        if (sample.known)
            FOR_ENTRIES (at, sample.known, query)
                leave_out(&with->draws, sample.known->indices[at], chances_of(with, query));
    }
    for (int32_t pair = 0; pair < sample.liked; pair++)
        if (sample.askers[pair] >= part.first && sample.askers[pair] < part.end)
            leave_out(&with->draws, sample.items[pair], chances_of(with, sample.askers[pair]));
    for (int32_t query = part.first; query < part.end; query++)
        self->values[query] =
            activation_softmax(chances_of(with, query), chances_of(with, query), sample.drawn);
}

static void sums_backward(nn_value *self, nn_rows part) {
    nn_value *drawn = self->inputs[0];
    for (int32_t query = part.first; query < part.end; query++)
        floats_scale(nn_slope(drawn, query), chances_of(self->state, query), self->gradient[query],
                     drawn->width, drawn->begun);
}

nn_value *nn_sampled_softmax(nn_value *liked, nn_value *drawn, nn_sample sample) {
    static const nn_operation summing = {sums_forward, sums_backward};
    nn_tape *tape = drawn->tape;
    assert(sample.liked >= 1 && liked->rows == sample.liked);
    assert(sample.drawn >= 1 && drawn->width == sample.drawn);
    assert(!sample.known || sample.known->rows == drawn->rows);
    sampling *with = NN_STATE(tape, sampling, sample, index_draws(tape, sample),
                              NN_NEW(tape, float, (int64_t)drawn->rows *sample.drawn));
    nn_value *sums = nn_apply(&summing, drawn->rows, 1, NN_INPUTS(drawn), with);
    return nn_bpr(liked, nn_gather(sums, sample.askers, sample.liked));
}
