#include "filters/models/blend/scale.h"

#include "filters/math/statistics.h"

#include <math.h>

const char *const blend_scale_names[] = {"rank", "standard", "none", NULL};

yardstick yardstick_from(scaling rule, const shortlist *best) {
    double scores[YARDSTICK_LENGTH];
    for (int32_t at = 0; at < best->count; at++)
        scores[at] = best->entries[at].score;
    spread found = best->count > 0 ? spread_of(scores, best->count) : (spread){0};
    return (yardstick){rule, best->entries, best->count, found.mean,
                       found.deviation > 0 ? found.deviation : 1};
}

static int32_t count_above(const yardstick *self, float score) {
    int32_t first = 0;
    for (int32_t count = self->count; count > 1; count -= count / 2)
        first += self->best[first + count / 2].score > score ? count / 2 : 0;
    return first + (self->best[first].score > score);
}

/* From 1. Equal scores share the mean of their ranks. */
static double rank_among_best(const yardstick *self, float score) {
    int32_t above = count_above(self, score);
    int32_t level = count_above(self, nextafterf(score, -INFINITY)) - above;
    return above + (level > 1 ? (level + 1) / 2.0 : 1);
}

float yardstick_measure(const yardstick *self, float score) {
    if (self->rule.kind == BLEND_NONE)
        return score;
    if (self->count == 0)
        return NAN;
    double lowest = self->best[self->count - 1].score;
    double shortfall = isnan(score) ? INFINITY : (lowest - score) / self->deviation;
    if (self->rule.kind == BLEND_STANDARD) {
        if (shortfall <= 0)
            return (float)((score - self->mean) / self->deviation);
        return (float)((lowest - self->mean) / self->deviation + (1 / (1 + shortfall) - 1));
    }
    double rank = shortfall <= 0 ? rank_among_best(self, score) : 1 + self->count * (1 + shortfall);
    return (float)((self->rule.offset + 1) / (self->rule.offset + rank));
}
