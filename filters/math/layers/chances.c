/* Rows are padded to whole vectors, and each lane keeps a sum of its own. */

#include "filters/math/layers/chances.h"

#include "filters/math/smooth.h"

INLINE float total_of(const float *sums) {
    lanes both = LANES_AT(sums) + LANES_AT(sums + LANES);
    return lanes_total(&both);
}

INLINE void pad(const chances *self, float *values, float with) {
    for (int64_t row = 0; row < self->rows; row++)
        for (int32_t at = self->length; at < self->step; at++)
            values[row * self->step + at] = with;
}

/* Floats as integers in the same order, whose maximum the compiler can vectorise; and back. */
INLINE int32_t ordered(int32_t bits) {
    return bits ^ ((bits >> 31) & INT32_MAX);
}

INLINE float most_of(const float *values, int64_t count) {
    int32_t most = INT32_MIN;
    for (int64_t at = 0; at < count; at++) {
        int32_t each = ordered((int32_t)(float_bits){values[at]}.bits);
        most = each > most ? each : most;
    }
    return (float_bits){.bits = (uint32_t)ordered(most)}.number;
}

INLINE void chances_find_body(const chances *self, float *scores) {
    int64_t step = self->step & -CHANCES_STEP;
    float scale = self->scale;
    pad(self, scores, -INFINITY);
    for (float *row = scores; row < scores + self->rows * step; row += step) {
        float most = most_of(row, step);
        float sums[CHANCES_STEP] = {0};
        for (float *run = row; run < row + step; run += CHANCES_STEP)
            FOR_EACH (at, CHANCES_STEP) {
                run[at] = smooth_exp((run[at] - most) * scale);
                sums[at] += run[at];
            }
        float factor = 1 / total_of(sums);
        FOR_EACH (at, step)
            row[at] *= factor;
    }
}
KERNEL(void, chances_find, (const chances *self, float *scores), (self, scores))

/* With p before dropout and k after it, the slope of a score is scale (k dk - p (k . dk)). */
INLINE void chances_chain_body(const chances *self, const float *found, const float *kept,
                               float *slopes) {
    int64_t step = self->step & -CHANCES_STEP;
    float scale = self->scale;
    pad(self, slopes, 0);
    for (int32_t row = 0; row < self->rows; row++, found += step, kept += step, slopes += step) {
        float along = lanes_dot(kept, slopes, (int32_t)step);
        FOR_EACH (at, step)
            slopes[at] = scale * (kept[at] * slopes[at] - found[at] * along);
    }
}
KERNEL(void, chances_chain,
       (const chances *self, const float *found, const float *kept, float *slopes),
       (self, found, kept, slopes))
