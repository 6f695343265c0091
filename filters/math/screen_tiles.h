/* A screen's items, as screen_tiles.c packs them and screen.c searches them. */
#pragma once

#include "filters/math/screen.h"
#include "filters/math/smooth.h"
#include "filters/math/tile.h"
#include "filters/math/vector.h"

#include <math.h>

enum { ITEM_ZERO = 128 }; /* the byte that stands for 0 in an item */

/* Lengths are in units of the longest item's, and hold for every item of the tile. */
typedef struct {
    float length;         /* at least |v| and |v~| */
    float error;          /* at least |v - v~| */
    float bytes_per_unit; /* v~ = (bytes - ITEM_ZERO) / this */
} tile_bounds;

struct screen {
    matrix items;
    float ceiling;
    double unit;
    int32_t depth; /* the width, rounded up to QUAD */
    int32_t tiles;
    int32_t *order;      /* [items], longest first */
    int32_t *places;     /* [items]: where each stands in `order` */
    uint8_t *bytes;      /* [tiles, depth * TILE_ITEMS] */
    tile_bounds *bounds; /* [tiles] */
};

/* Magnitudes order as their bits do, and compilers vectorise a maximum of integers. */
INLINE float largest_magnitude(const float *values, int32_t count) {
    int32_t largest = 0;
    for (int32_t at = 0; at < count; at++) {
        int32_t bits = (int32_t)((float_bits){values[at]}.bits & INT32_MAX);
        largest = bits > largest ? bits : largest;
    }
    return (float_bits){.bits = (uint32_t)largest}.number;
}

/* bytes = round(values * scale). Returns the length of what rounding lost, in bytes. */
INLINE float round_to_bytes(const float *values, int32_t count, double scale, int8_t *bytes) {
    float lost = 0;
#pragma omp simd reduction(+ : lost)
    for (int32_t at = 0; at < count; at++) {
        float exact = (float)(values[at] * scale);
        int32_t rounded = (int32_t)(exact + (ITEM_ZERO + 0.5F)) - ITEM_ZERO;
        bytes[at] = (int8_t)rounded;
        lost += (exact - (float)rounded) * (exact - (float)rounded);
    }
    return sqrtf(lost);
}

static inline int32_t items_in_tile(const screen *self, int64_t tile) {
    int64_t left = self->items.rows - tile * TILE_ITEMS;
    return left < TILE_ITEMS ? (int32_t)left : TILE_ITEMS;
}
