#include "filters/math/layers/couples.h"

#include "filters/math/smooth.h"

/* Where a query, a key or a value lies in a couple's tokens, in widths. */
enum { QUERY_A, KEY_A, VALUE_A, QUERY_B, KEY_B, VALUE_B, WIDTHS };

/* along . (first - second) */
INLINE float dot_gap(const float *along, const float *first, const float *second, int32_t size) {
    lanes sums = {0};
    int32_t at = 0;
    for (; at + LANES <= size; at += LANES)
        sums += LANES_AT(along + at) * (LANES_AT(first + at) - LANES_AT(second + at));
    float sum = lanes_total(&sums);
    for (; at < size; at++)
        sum += along[at] * (first[at] - second[at]);
    return sum;
}

INLINE void attend(couples self, int32_t size, float *results) {
    int64_t width = (int64_t)self.heads * size;
    float scale = 1 / sqrtf((float)size);
    float *weights = self.weights;
    for (int64_t couple = 0; couple < self.count; couple++)
        for (int64_t head = 0; head < width; head += size) {
            const float *in = self.tokens + couple * WIDTHS * width + head;
            *weights++ =
                dot_gap(in + QUERY_A * width, in + KEY_A * width, in + KEY_B * width, size);
            *weights++ =
                dot_gap(in + QUERY_B * width, in + KEY_A * width, in + KEY_B * width, size);
        }
    weights = self.weights;
    FOR_EACH (at, self.count * self.heads * 2)
        weights[at] = smooth_sigmoid(scale * weights[at]);
    for (int64_t couple = 0; couple < self.count; couple++)
        for (int64_t head = 0; head < width; head += size, weights += 2) {
            const float *in = self.tokens + couple * WIDTHS * width + head;
            float *out = results + couple * 2 * width + head;
            float of_a = weights[0];
            float of_b = weights[1];
            FOR_EACH (at, size) {
                float base = in[VALUE_B * width + at];
                float gap = in[VALUE_A * width + at] - base;
                out[at] = base + of_a * gap;
                out[width + at] = base + of_b * gap;
            }
        }
}

/* Loops over one vector's worth are worth compiling apart. */
INLINE void couples_attend_body(const couples *self, float *results) {
    if (self->size == LANES)
        attend(*self, LANES, results);
    else
        attend(*self, self->size, results);
}
KERNEL(void, couples_attend, (const couples *self, float *results), (self, results))

INLINE void pass_back(couples self, int32_t size, const float *all_slopes, float *all_out) {
    int64_t width = (int64_t)self.heads * size;
    float scale = 1 / sqrtf((float)size);
    const float *weights = self.weights;
    for (int64_t couple = 0; couple < self.count; couple++)
        for (int64_t head = 0; head < width; head += size, weights += 2) {
            const float *in = self.tokens + couple * WIDTHS * width + head;
            const float *slopes = all_slopes + couple * 2 * width + head;
            float *out = all_out + couple * WIDTHS * width + head;
            float of_a = weights[0];
            float of_b = weights[1];
            float score_a = scale * of_a * (1 - of_a) *
                            dot_gap(slopes, in + VALUE_A * width, in + VALUE_B * width, size);
            float score_b =
                scale * of_b * (1 - of_b) *
                dot_gap(slopes + width, in + VALUE_A * width, in + VALUE_B * width, size);
            FOR_EACH (at, size) {
                float gap = in[KEY_A * width + at] - in[KEY_B * width + at];
                float key = score_a * in[QUERY_A * width + at] + score_b * in[QUERY_B * width + at];
                float value = of_a * slopes[at] + of_b * slopes[width + at];
                float rest = slopes[at] + slopes[width + at] - value;
                out[QUERY_A * width + at] = score_a * gap;
                out[QUERY_B * width + at] = score_b * gap;
                out[KEY_A * width + at] = key;
                out[KEY_B * width + at] = -key;
                out[VALUE_A * width + at] = value;
                out[VALUE_B * width + at] = rest;
            }
        }
}

INLINE void couples_slopes_body(const couples *self, const float *slopes, float *out) {
    if (self->size == LANES)
        pass_back(*self, LANES, slopes, out);
    else
        pass_back(*self, self->size, slopes, out);
}
KERNEL(void, couples_slopes, (const couples *self, const float *slopes, float *out),
       (self, slopes, out))
