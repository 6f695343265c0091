#include "filters/models/item_weights.h"

#include "filters/math/products.h"
#include "filters/math/vector.h"

#include <math.h>
#include <sys/param.h>

typedef struct {
    full_scorer scorer;
    const float *dense; /* [items, items] */
    bool reached_only;  /* a dense sum of 0 is no answer */
    sparse sparse;
} item_weights;

/* packed: [items, STRIP] */
static void pack_strip(const float *dense, int64_t items, int32_t width, float *packed) {
    enum { AHEAD = 16 };
    for (int64_t item = 0; item < items; item++) {
        vector_prefetch(dense + MIN(item + AHEAD, items - 1) * items, width);
        memcpy(packed + item * STRIP, dense + item * items, (size_t)width * sizeof(float));
    }
}

static void hand_over(const item_weights *self, const score_sink *sink, int32_t query,
                      int32_t first, float *scores, int32_t count) {
    for (int32_t at = 0; self->reached_only && at < count; at++)
        scores[at] = scores[at] != 0 ? scores[at] : NAN;
    sink_take(sink, query, first, scores, count);
}

/* A strip of columns stays in the cache while every query of the block uses it. In place its rows
 * lie pages apart, so it pays to pack them if each is used a few times. */
static void score_strips(const item_weights *self, const queries *asked, const score_sink *sink) {
    const sparse *liked = &asked->taken.liked;
    int64_t items = liked->columns;
    bool reused = sparse_entries(liked) > 2 * items;
    float *packed = reused ? NEW(asked->memory, float, items *STRIP) : NULL;
    float scores[STRIP];
    for (int32_t first = 0; first < items; first += STRIP) {
        int32_t width = (int32_t)MIN(STRIP, items - first);
        if (packed)
            pack_strip(self->dense + first, items, width, packed);
        for (int32_t query = 0; query < asked->count; query++) {
            sparse_row_times_strip(liked, query, packed ? packed : self->dense + first,
                                   packed ? STRIP : items, width, scores);
            hand_over(self, sink, query, first, scores, width);
        }
    }
}

static void score_dense(const void *state, const queries *asked, const score_sink *sink) {
    const item_weights *self = state;
    if (asked->count != 1) {
        score_strips(self, asked, sink);
        return;
    }
    int32_t items = asked->taken.liked.columns;
    float *scores = NEW(asked->memory, float, items);
    sparse_row_times_dense(&asked->taken.liked, 0, self->dense, items, scores);
    hand_over(self, sink, 0, 0, scores, items);
}

static void copy_wanted(const score_sink *sink, int32_t query, const float *sums) {
    FOR_ENTRIES (at, sink->candidates, query)
        if (sums[sink->candidates->indices[at]] != 0)
            sink->scores[at] = sums[sink->candidates->indices[at]];
}

static void score_sparse(const void *state, const queries *asked, const score_sink *sink) {
    const item_weights *self = state;
    row_multiplier product = row_multiplier_new(asked->memory, &asked->taken.liked, &self->sparse);
    for (int32_t query = 0; query < asked->count; query++) {
        int32_t reached = row_multiplier_run(&product, query);
        if (!sink->lists)
            copy_wanted(sink, query, product.sums);
        for (int32_t at = 0; at < reached; at++) {
            int32_t item = product.columns[at];
            float sum = product.sums[item];
            product.sums[item] = 0;
            if (sink->lists && sum >= sink->lists[query].bar && sum != 0)
                shortlist_admit(&sink->lists[query], item, sum);
        }
    }
}

static float weight_between(const item_weights *self, int64_t items, int32_t from, int32_t to) {
    if (self->dense)
        return self->dense[from * items + to];
    int64_t entry = sparse_find(&self->sparse, from, to);
    return entry < 0 ? 0 : sparse_value(&self->sparse, entry);
}

static void explain(const void *state, const inquiry *asked) {
    const sparse *liked = &asked->liked;
    FOR_ENTRIES (at, liked, 0) {
        int32_t from = liked->indices[at];
        for (int32_t place = 0; place < asked->count; place++) {
            float weight = weight_between(state, liked->columns, from, asked->listed[place].item);
            shortlist_offer(&asked->reasons[place], from, sparse_value(liked, at) * weight);
        }
    }
}

status item_weights_load(model *self, const parts *weights) {
    int32_t items = self->items->count;
    item_weights *state = NEW(self->memory, item_weights, 1);
    self->state = state;
    state->scorer.explain = explain;
    if (!parts_has(weights, "dense")) {
        state->scorer.score_all = score_sparse;
        return sparse_get(weights, "sparse", items, items, &state->sparse);
    }
    const tensor *dense;
    TRY(parts_get(weights, "dense", ELEMENT_F32, SHAPE(items, items), &dense));
    state->scorer.score_all = score_dense;
    state->dense = dense->data;
    state->reached_only = parts_has(weights, "reached_only");
    return OK;
}

float *item_weights_add_reached(parts *weights, int32_t items) {
    parts_put_number(weights, "reached_only", 1);
    return parts_add(weights, "dense", ELEMENT_F32, SHAPE(items, items));
}
