#include "filters/models/stack/repeats.h"

#include <math.h>
#include <sys/param.h>

const char *const repeat_names[] = {
    "repeat promise", "repeat standing", "repeat purchases", "repeat recency", "repeat due",
    "repeat season",  "amount bulk",     "amount favour",    "amount stocked", "amount portion",
};
const char *const activity_names[] = {"user baskets", "user recency", "user basket size",
                                      "user repeats"};

enum { HALF_A_MONTH = 15, ACTIVITY_HALF_LIFE = 60 };

/* [own->count]: what a purchase in each basket counts for. It says more in a small basket than in
 * a large one, and in a late basket than in an early one. */
static const float *basket_weights(arena *memory, const baskets *own) {
    float *weights = NEW(memory, float, own->count);
    float total = 0;
    for (int32_t back = 0; back < own->count; back++) {
        weights[back] = powf((float)back + 1, -0.3F);
        total += weights[back];
    }
    for (int32_t back = 0; back < own->count; back++)
        weights[back] /= sqrtf(total * sqrtf((float)own->list[back].size));
    return weights;
}

static float trend_of(const repeats *self, int32_t item, trend which) {
    return self->trends[(int64_t)item * TREND_COLUMNS + which];
}

repeats repeats_read(arena *memory, baskets own, const float *trends) {
    int64_t entries = own.taken->starts[own.row + 1] - own.taken->starts[own.row];
    repeats self = {
        .own = own,
        .trends = trends,
        .items = NEW(memory, int32_t, entries),
        .starts = NEW(memory, int64_t, entries + 1),
        .promises = NEW(memory, float, entries),
    };
    const float *weights = basket_weights(memory, &own);
    FOR_PAIRS (first, end, &own) {
        int32_t item = own.taken->items[first];
        float promise = 0;
        for (int64_t at = first; at < end; at++)
            promise += weights[baskets_back(&own, at)];
        promise *= trend_of(&self, item, TREND_APPEAL);
        self.highest_promise = MAX(self.highest_promise, promise);
        self.items[self.count] = item;
        self.promises[self.count] = promise;
        self.starts[self.count] = first;
        self.starts[++self.count] = end;
    }
    return self;
}

static void describe_rhythm(const repeats *self, int32_t pair, float *row) {
    int64_t first = self->starts[pair];
    int64_t end = self->starts[pair + 1];
    int32_t latest = baskets_age(&self->own, end - 1);
    int32_t lapse = baskets_age(&self->own, first) - latest;
    row[REPEAT_PROMISE] = self->promises[pair];
    row[REPEAT_STANDING] = self->promises[pair] / self->highest_promise;
    row[REPEAT_PURCHASES] = (float)(end - first);
    row[REPEAT_RECENCY] = (float)latest;
    if (lapse > 0)
        row[REPEAT_DUE] = (float)((latest + HALF_A_MONTH) * (end - first - 1)) / (float)lapse;
    for (int64_t at = first; at < end; at++)
        row[REPEAT_SEASON] += is_last_season(baskets_age(&self->own, at)) ? 1 : 0;
}

typedef struct {
    double total;
    double mean_log;
    double bulk;
} amounts;

static amounts amounts_of(const repeats *self, int32_t pair) {
    amounts found = {0};
    for (int64_t at = self->starts[pair]; at < self->starts[pair + 1]; at++) {
        found.total += self->own.taken->amounts[at];
        found.mean_log += logf(1 + self->own.taken->amounts[at]);
    }
    found.mean_log /= (double)(self->starts[pair + 1] - self->starts[pair]);
    found.bulk = found.mean_log - trend_of(self, self->items[pair], TREND_AMOUNT);
    return found;
}

/* The user's total, and mean bulk. */
static amounts amounts_overall(const repeats *self) {
    amounts overall = {0};
    for (int32_t pair = 0; pair < self->count; pair++) {
        amounts one = amounts_of(self, pair);
        overall.total += one.total;
        overall.bulk += one.bulk / self->count;
    }
    return overall;
}

static void describe_amounts(const repeats *self, int32_t pair, const amounts *overall,
                             float *row) {
    amounts own = amounts_of(self, pair);
    float last = self->own.taken->amounts[self->starts[pair + 1] - 1];
    row[REPEAT_BULK] = (float)own.bulk;
    row[REPEAT_FAVOUR] = (float)(own.bulk - overall->bulk);
    row[REPEAT_STOCKED] = (float)(logf(1 + last) - own.mean_log);
    row[REPEAT_PORTION] = overall->total > 0 ? (float)(own.total / overall->total) : NAN;
}

void repeats_describe(const repeats *self, const int32_t *items, int32_t count, int width,
                      float *features, int64_t stride) {
    bool has_amounts = width > REPEAT_WITHOUT_AMOUNTS && self->own.taken->amounts;
    amounts overall = has_amounts ? amounts_overall(self) : (amounts){0};
    for (int32_t at = 0; at < count; at++) {
        float *row = features + at * stride;
        for (int feature = 0; feature < width; feature++)
            row[feature] = feature <= REPEAT_PURCHASES ? 0 : NAN;
        if (self->own.oldest >= SEASON_WINDOW)
            row[REPEAT_SEASON] = 0;
        int32_t pair = sorted_position(self->items, self->count, items[at]);
        if (pair >= 0)
            describe_rhythm(self, pair, row);
        if (pair >= 0 && has_amounts)
            describe_amounts(self, pair, &overall, row);
    }
}

void repeats_activity(const repeats *self, float *features) {
    const baskets *own = &self->own;
    float entries = (float)(self->starts[self->count] - self->starts[0]);
    features[ACTIVITY_BASKETS] = 0;
    for (int32_t back = 0; back < own->count; back++)
        features[ACTIVITY_BASKETS] += exp2f(-(float)own->list[back].age / ACTIVITY_HALF_LIFE);
    features[ACTIVITY_RECENCY] = own->count ? (float)own->list[0].age : NAN;
    features[ACTIVITY_SIZE] = own->count ? entries / (float)own->count : NAN;
    features[ACTIVITY_REPEATS] = own->count ? 1 - (float)self->count / entries : NAN;
}
