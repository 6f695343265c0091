/* A 5x5 convolution of stride 2 over a square RGB picture, with ReLU and 2x2 max-pooling. The
 * unpooled maps never leave the cache. Nothing here starts threads. */
#pragma once

#include <stdint.h>

enum {
    WINDOW = 5 * 5 * 3, /* a kernel's weights: rows, columns, colours */
    WINDOW_PADDING = 1, /* floats that may be read past the end of a picture */
};

/* The side of a pooled map. */
static inline int32_t windows_pooled(int32_t side) {
    return ((side - 5) / 2 + 1) / 2;
}

/* Each colour from 0 .. 1, less ImageNet's mean, over its deviation. Both: [side, side, 3] */
void windows_normalize(float *out, const uint8_t *pixels, int32_t side);

typedef struct {
    int32_t side;
    const float *picture; /* [side, side, 3] */
    int32_t maps;
    /* [maps, pooled * pooled]: which of its four windows gave each result, or 4 if ReLU did.
     * Written going forward, and read going back. */
    uint8_t *winners;
} windows;

/* kernels: [maps, WINDOW]; bias: [maps]; results: [maps, pooled * pooled] */
void windows_apply(const windows *self, const float *kernels, const float *bias, float *results);
/* From the gradient of the results, adds to those of the kernels and the bias. Either may be NULL.
 */
void windows_slopes(const windows *self, const float *slopes, float *kernels, float *bias);
