#include "filters/math/layers/nearness.h"

#include "filters/math/vector.h"

static const float squared_ranges[NEARNESS_RANGES] = {0.0625F, 1, 16, 256, 4096, 65536};

INLINE void nearness_lower_body(float *restrict squares, spots places, int32_t count, spot from) {
    for (int32_t at = 0; at < count; at++) {
        float x = places.x[at] - from.x;
        float y = places.y[at] - from.y;
        float z = places.z[at] - from.z;
        float square = x * x + y * y + z * z;
        squares[at] = square < squares[at] ? square : squares[at];
    }
}
KERNEL(void, nearness_lower, (float *squares, spots places, int32_t count, spot from),
       (squares, places, count, from))

INLINE void nearness_add_body(float *restrict scores, const float *squares, int32_t count,
                              const float *weights) {
    for (int32_t at = 0; at < count; at++) {
        float sum = scores[at];
        for (int range = 0; range < NEARNESS_RANGES; range++)
            sum += weights[range] * squared_ranges[range] / (squared_ranges[range] + squares[at]);
        scores[at] = sum;
    }
}
KERNEL(void, nearness_add,
       (float *scores, const float *squares, int32_t count, const float *weights),
       (scores, squares, count, weights))

INLINE void nearness_chain_body(float *slopes, const float *squares, int32_t count,
                                const float *score_slopes) {
    for (int range = 0; range < NEARNESS_RANGES; range++) {
        float reach = squared_ranges[range];
        lanes sums = {0};
        int32_t at = 0;
        for (; at + LANES <= count; at += LANES)
            sums += LANES_AT(score_slopes + at) / (reach + LANES_AT(squares + at));
        float sum = lanes_total(&sums);
        for (; at < count; at++)
            sum += score_slopes[at] / (reach + squares[at]);
        slopes[range] += reach * sum;
    }
}
KERNEL(void, nearness_chain,
       (float *slopes, const float *squares, int32_t count, const float *score_slopes),
       (slopes, squares, count, score_slopes))
