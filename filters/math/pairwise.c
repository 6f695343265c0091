#include "filters/math/pairwise.h"

#include "filters/math/vector.h"

#include <math.h>

enum { AHEAD = 6 };

INLINE float margin_of(const float *user, const float *liked, const float *other, int64_t width) {
    lanes sum = {0};
    for (int64_t at = 0; at < width; at += LANES)
        sum += LANES_AT(user + at) * (LANES_AT(liked + at) - LANES_AT(other + at));
    return lanes_total(&sum);
}

/* Returns 1 + exp(-margin), whose logarithm is the loss. */
INLINE float take_step(const pairwise *self, triple chosen) {
    const float widest_margin = 30; /* keeps exp finite, and the step a normal number */
    int64_t width = self->users->width;
    float *user = matrix_row(self->users, chosen.user);
    float *liked = matrix_row(self->items, chosen.liked);
    float *other = matrix_row(self->items, chosen.other);
    float margin = margin_of(user, liked, other, width);
    if (fabsf(margin) > widest_margin)
        margin = copysignf(widest_margin, margin);
    float odds = 1 + expf(-margin);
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
    return odds;
}

INLINE double pairwise_descend_body(const pairwise *self, const triple *triples, int64_t count) {
    /* Losses are summed as a product, to take few logarithms. */
    double loss = 0;
    double product = 1;
    for (int64_t at = 0; at < count; at++) {
        if (at + AHEAD < count) {
            triple next = triples[at + AHEAD];
            vector_prefetch(matrix_row(self->users, next.user), self->users->width);
            vector_prefetch(matrix_row(self->items, next.liked), self->items->width);
            vector_prefetch(matrix_row(self->items, next.other), self->items->width);
        }
        product *= take_step(self, triples[at]);
        if (product > 1e200) {
            loss += log(product);
            product = 1;
        }
    }
    return loss + log(product);
}
KERNEL(double, pairwise_descend, (const pairwise *self, const triple *triples, int64_t count),
       (self, triples, count))
