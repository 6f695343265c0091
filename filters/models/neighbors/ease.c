/* ease: predict each item's column of X [users, items] from the others, by ridge regression
 * (Steck 2019). With P = (X'X + l2 I)^-1,
 *
 *     W[i, j] = -P[i, j] / P[j, j]  and  W[j, j] = 0
 *
 * With fewer users than items, it keeps K = (X X' + l2 I)^-1 instead, and never forms W. By the
 * Woodbury identity l2 P = I - X'K X, so with the leverages h = diag(X'K X), a history x scores
 *
 *     (x X'K X - x h) / (1 - h),  element by element. */

#include "filters/math/gram.h"
#include "filters/math/products.h"
#include "filters/math/solvers/inverse.h"
#include "filters/models/item_weights.h"

#include <float.h>
#include <sys/param.h>

typedef struct {
    double l2;
} settings;

static const option options[] = {
    OPTION_REAL(settings, l2, 300, .above = true, .max = 1e12,
                .help = "ridge penalty; more of it leans towards popular items"),
    {0},
};

static double bytes(const training *data, const void *own) {
    (void)own;
    const sparse *liked = &data->taken.liked;
    int32_t side = MIN(liked->rows, liked->columns);
    /* The stage that predicts takes its copy while this one still holds the first. */
    return 2.0 * sizeof(float) * side * side + symmetric_invert_bytes(side) +
           (double)sparse_entries(liked) * (sizeof(int32_t) + sizeof(float));
}

static status too_little(double l2) {
    return refuse("l2 of %g is too small for this data to be solved accurately; raise it", l2);
}

/* inverse [rows, rows] = (side side' + l2 I)^-1 */
static status invert_gram(const sparse *side, const sparse *transposed, double l2, float *inverse) {
    int64_t size = side->rows;
    sparse_gram(side, transposed, inverse);
    for (int64_t at = 0; at < size; at++) {
        /* Rounding would lose most of a smaller penalty. */
        if (l2 < 8 * FLT_EPSILON * inverse[at * size + at])
            return too_little(l2);
        inverse[at * size + at] += (float)l2;
    }
    return symmetric_invert(inverse, side->rows) ? OK : too_little(l2);
}

static status fit_by_items(const sparse *liked, const sparse *fans, double l2, parts *weights) {
    SCRATCH(scratch);
    int64_t items = liked->columns;
    float *values = parts_add(weights, "dense", ELEMENT_F32, SHAPE(items, items));
    TRY(invert_gram(fans, liked, l2, values));
    float *scales = NEW(scratch, float, items);
    for (int64_t item = 0; item < items; item++)
        scales[item] = -1 / values[item * items + item];
#pragma omp parallel for
    for (int64_t from = 0; from < items; from++) {
        for (int64_t to = 0; to < items; to++)
            values[from * items + to] *= scales[to];
        values[from * items + from] = 0;
    }
    return OK;
}

static float leverage(const sparse *fans, int32_t item, const float *inverse) {
    double total = 0;
    FOR_ENTRIES (at, fans, item) {
        const float *row = inverse + (int64_t)fans->indices[at] * fans->columns;
        double earlier = 0;
        for (int64_t other = fans->starts[item]; other < at; other++)
            earlier += sparse_value(fans, other) * row[fans->indices[other]];
        float strength = sparse_value(fans, at);
        total += strength * (2 * earlier + strength * row[fans->indices[at]]);
    }
    return (float)total;
}

static status fit_by_users(const sparse *liked, const sparse *fans, double l2, parts *weights) {
    float *inverse = parts_add(weights, "inverse", ELEMENT_F32, SHAPE(liked->rows, liked->rows));
    float *leverages = parts_add(weights, "leverages", ELEMENT_F32, SHAPE(liked->columns));
    TRY(invert_gram(liked, fans, l2, inverse));
#pragma omp parallel for schedule(dynamic, 64)
    for (int32_t item = 0; item < liked->columns; item++)
        leverages[item] = leverage(fans, item, inverse);
    for (int32_t item = 0; item < liked->columns; item++)
        if (!(1 - leverages[item] > 1000 * FLT_EPSILON))
            return too_little(l2);
    parts_put_number(weights, "l2", l2);
    return OK;
}

static status fit(const training *data, const void *own, parts *weights) {
    SCRATCH(scratch);
    const settings *with = own;
    const sparse *liked = &data->taken.liked;
    sparse fans = sparse_transpose(scratch, liked);
    return liked->rows < liked->columns ? fit_by_users(liked, &fans, with->l2, weights)
                                        : fit_by_items(liked, &fans, with->l2, weights);
}

typedef struct {
    full_scorer scorer;
    const sparse *liked;    /* X */
    sparse fans;            /* X' */
    const float *inverse;   /* [users, users]: K */
    const float *leverages; /* [items] */
    double l2;
} user_side;

/* blend [users] = x X'K, a weight for each training user. For a training user's own row of X, that
 * is the row of  I - l2 K. */
static void blend_users(const user_side *self, const queries *asked, int32_t query, float *blend) {
    int32_t users = self->fans.columns;
    int64_t known = asked->users[query];
    if (known != NO_CODE) {
        for (int32_t user = 0; user < users; user++)
            blend[user] = (float)((user == known) - self->l2 * self->inverse[known * users + user]);
        return;
    }
    SCRATCH(scratch);
    sparse overlap = sparse_row_product(scratch, &asked->taken.liked, query, &self->fans);
    sparse_row_times_dense(&overlap, 0, self->inverse, users, blend);
}

/* Turns x X'K X into a query's scores, for the items start .. start + width). */
static void finish(const user_side *self, const sparse *liked, int32_t query, int32_t start,
                   int32_t width, float *scores) {
    const float *leverages = self->leverages + start;
    int64_t next = liked->starts[query];
    next += sorted_below(liked->indices + next, sparse_length(liked, query), start);
    for (; next < liked->starts[query + 1] && liked->indices[next] < start + width; next++) {
        int32_t at = liked->indices[next] - start;
        scores[at] -= sparse_value(liked, next) * leverages[at];
    }
    for (int32_t at = 0; at < width; at++)
        scores[at] /= 1 - leverages[at];
}

/* Scores the queries first .. first + count) on every item, a square of STRIP at a time.
 * blends: [users, STRIP] */
static void score_blends(const user_side *self, const sparse *liked, int32_t first, int32_t count,
                         const float *blends, const score_sink *sink) {
    float sums[STRIP][STRIP]; /* [item, query] */
    float scores[STRIP];
    for (int32_t start = 0; start < liked->columns; start += STRIP) {
        int32_t width = MIN(STRIP, liked->columns - start);
        for (int32_t at = 0; at < width; at++)
            sparse_row_times_strip(&self->fans, start + at, blends, STRIP, STRIP, sums[at]);
        for (int32_t query = 0; query < count; query++) {
            for (int32_t at = 0; at < width; at++)
                scores[at] = sums[at][query];
            finish(self, liked, first + query, start, width, scores);
            sink_take(sink, first + query, start, scores, width);
        }
    }
}

static void score_alone(const user_side *self, const queries *asked, float *blend,
                        const score_sink *sink) {
    int32_t items = self->liked->columns;
    float *scores = NEW(asked->memory, float, items);
    blend_users(self, asked, 0, blend);
    sparse_blend_rows(self->liked, blend, scores);
    finish(self, &asked->taken.liked, 0, 0, items, scores);
    sink_take(sink, 0, 0, scores, items);
}

static void score_by_users(const void *state, const queries *asked, const score_sink *sink) {
    const user_side *self = state;
    int64_t users = self->fans.columns;
    float *blend = NEW(asked->memory, float, users);
    if (asked->count == 1) {
        score_alone(self, asked, blend, sink);
        return;
    }
    float *blends = NEW(asked->memory, float, users *STRIP);
    for (int32_t first = 0; first < asked->count; first += STRIP) {
        int32_t count = MIN(STRIP, asked->count - first);
        for (int32_t at = 0; at < count; at++) {
            blend_users(self, asked, first + at, blend);
            for (int64_t user = 0; user < users; user++)
                blends[user * STRIP + at] = blend[user];
        }
        score_blends(self, &asked->taken.liked, first, count, blends, sink);
    }
}

/* Off the diagonal, column j of W is X'K X[:, j], over a positive number. */
static void explain_by_users(const void *state, const inquiry *asked) {
    const user_side *self = state;
    int32_t users = self->fans.columns;
    float *blend = NEW(asked->memory, float, users);
    for (int32_t place = 0; place < asked->count; place++) {
        int32_t item = asked->listed[place].item;
        sparse_row_times_dense(&self->fans, item, self->inverse, users, blend);
        FOR_ENTRIES (at, &asked->liked, 0) {
            int32_t liked = asked->liked.indices[at];
            float weight = liked == item ? 0 : sparse_row_dot(&self->fans, liked, blend);
            shortlist_offer(&asked->reasons[place], liked,
                            sparse_value(&asked->liked, at) * weight);
        }
    }
}

static status load(model *self, const parts *weights) {
    if (!parts_has(weights, "inverse"))
        return item_weights_load(self, weights);
    const sparse *liked = &self->taken.liked;
    const tensor *inverse;
    const tensor *leverages;
    user_side *state = NEW(self->memory, user_side, 1);
    TRY(parts_get(weights, "inverse", ELEMENT_F32, SHAPE(liked->rows, liked->rows), &inverse));
    TRY(parts_get(weights, "leverages", ELEMENT_F32, SHAPE(liked->columns), &leverages));
    TRY(parts_get_number(weights, "l2", &state->l2));
    state->scorer = (full_scorer){score_by_users, explain_by_users};
    state->liked = liked;
    state->fans = sparse_transpose(self->memory, liked);
    state->inverse = inverse->data;
    state->leverages = leverages->data;
    self->state = state;
    return OK;
}

const model_kind ease_model = {
    .name = "ease",
    .summary = "Predict each item from all the others, by ridge regression",
    .details = "It has one option, no randomness, and is often the most accurate on a small or "
               "dense log. It inverts a square matrix over the users or the items, whichever are "
               "fewer: for n of them, that takes 4 n^2 bytes and n^3 operations.",
    .options = options,
    .needs_overlap = true,
    .bytes = bytes,
    .fit = fit,
    .load = load,
    SCORED_IN_FULL,
};
