#include "filters/math/layers/layer_norm.h"

#include "filters/math/smooth.h"

#include <stddef.h>

enum { NARROW = 2 * LANES };

/* The mean of left right, or of `left` alone if `right` is NULL. */
INLINE float mean_of(const float *left, const float *right, int32_t width) {
    lanes sums = {0};
    int32_t at = 0;
    for (; at + LANES <= width; at += LANES) {
        lanes terms = LANES_AT(left + at);
        if (right)
            terms *= LANES_AT(right + at);
        sums += terms;
    }
    float sum = lanes_total(&sums);
    for (; at < width; at++)
        sum += right ? left[at] * right[at] : left[at];
    return sum / (float)width;
}

INLINE void apply(layer_norm self, int32_t width, const float *values, const float *bias,
                  float epsilon, float *results) {
    for (int64_t row = 0; row < self.rows; row++) {
        float *centred = self.standard + row * width;
        float mean = mean_of(values + row * width, NULL, width);
        FOR_EACH (at, width)
            centred[at] = values[row * width + at] - mean;
        self.scales[row] = mean_of(centred, centred, width);
    }
    FOR_EACH (row, self.rows)
        self.scales[row] = 1 / sqrtf(self.scales[row] + epsilon);
    for (int64_t row = 0; row < self.rows; row++) {
        float scale = self.scales[row];
        FOR_EACH (at, width) {
            float standard = self.standard[row * width + at] * scale;
            self.standard[row * width + at] = standard;
            results[row * width + at] = standard * self.gain[at] + bias[at];
        }
    }
}

INLINE void layer_norm_apply_body(const layer_norm *self, const float *values, const float *bias,
                                  float epsilon, float *results) {
    if (self->width == NARROW)
        apply(*self, NARROW, values, bias, epsilon, results);
    else
        apply(*self, self->width, values, bias, epsilon, results);
}
KERNEL(void, layer_norm_apply,
       (const layer_norm *self, const float *values, const float *bias, float epsilon,
        float *results),
       (self, values, bias, epsilon, results))

INLINE void pass_back(layer_norm self, int32_t width, float *slopes, float *out, bool add) {
    for (int64_t row = 0; row < self.rows; row++, slopes += width, out += width) {
        const float *standard = self.standard + row * width;
        float scale = self.scales[row];
        FOR_EACH (at, width)
            slopes[at] *= self.gain[at];
        float mean = mean_of(slopes, NULL, width);
        float along = mean_of(slopes, standard, width);
        FOR_EACH (at, width)
            out[at] =
                smooth_choose(add, out[at], 0) + scale * (slopes[at] - mean - along * standard[at]);
    }
}

INLINE void layer_norm_slopes_body(const layer_norm *self, float *slopes, float *out, bool add) {
    if (self->width == NARROW)
        pass_back(*self, NARROW, slopes, out, add);
    else
        pass_back(*self, self->width, slopes, out, add);
}
KERNEL(void, layer_norm_slopes, (const layer_norm *self, float *slopes, float *out, bool add),
       (self, slopes, out, add))
