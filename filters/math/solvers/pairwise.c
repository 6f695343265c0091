#include "filters/math/solvers/pairwise.h"

#include "filters/math/vector.h"

#include <math.h>

enum { AHEAD = 2 * PAIRWISE_BATCH };

/* user . (liked - other) */
INLINE float margin_of(const pairwise *self, triple chosen) {
    const float *user = matrix_row(self->users, chosen.user);
    const float *liked = matrix_row(self->items, chosen.liked);
    const float *other = matrix_row(self->items, chosen.other);
    lanes sum = {0};
    for (int64_t at = 0; at < self->users->width; at += LANES)
        sum += LANES_AT(user + at) * (LANES_AT(liked + at) - LANES_AT(other + at));
    return lanes_total(&sum);
}

/* 1 + exp(-margin), whose logarithm is the loss. */
INLINE float odds_of(float margin) {
    const float widest = 30; /* keeps the odds finite */
    return 1 + expf(fabsf(margin) > widest ? copysignf(widest, -margin) : -margin);
}

INLINE void take_step(const pairwise *self, triple chosen, float odds) {
    int64_t width = self->users->width;
    float *user = matrix_row(self->users, chosen.user);
    float *liked = matrix_row(self->items, chosen.liked);
    float *other = matrix_row(self->items, chosen.other);
    float pull = self->learning_rate * (odds - 1) / odds;
    float keep = 1 - self->learning_rate * self->l2;
    bool items_learn = !self->items_fixed;
    for (int64_t at = 0; at < width; at += LANES) {
        lanes taste = LANES_AT(user + at);
        lanes better = LANES_AT(liked + at);
        lanes worse = LANES_AT(other + at);
        LANES_AT(user + at) = keep * taste + pull * (better - worse);
        if (items_learn) {
            LANES_AT(liked + at) = keep * better + pull * taste;
            LANES_AT(other + at) = keep * worse - pull * taste;
        }
    }
    user[self->held] = 1;
}

INLINE void prefetch_triple(const pairwise *self, triple chosen) {
    vector_prefetch(matrix_row(self->users, chosen.user), self->users->width);
    vector_prefetch(matrix_row(self->items, chosen.liked), self->items->width);
    vector_prefetch(matrix_row(self->items, chosen.other), self->items->width);
}

INLINE double pairwise_descend_body(const pairwise *self, const triple *triples, int64_t count) {
    double loss = 0;
    for (int64_t first = 0; first < count; first += PAIRWISE_BATCH) {
        int64_t size = count - first < PAIRWISE_BATCH ? count - first : PAIRWISE_BATCH;
        float odds[PAIRWISE_BATCH];
        double product = 1;
        for (int64_t at = 0; at < size; at++)
            odds[at] = margin_of(self, triples[first + at]);
        for (int64_t at = 0; at < size; at++)
            odds[at] = odds_of(odds[at]);
        for (int64_t at = 0; at < size; at++) {
            if (first + at + AHEAD < count)
                prefetch_triple(self, triples[first + at + AHEAD]);
            take_step(self, triples[first + at], odds[at]);
            product *= odds[at];
        }
        loss += log(product);
    }
    return loss;
}
KERNEL(double, pairwise_descend, (const pairwise *self, const triple *triples, int64_t count),
       (self, triples, count))
