#include "filters/math/layers/quantized.h"

#include "filters/math/floats.h"
#include "filters/math/smooth.h"
#include "filters/math/tile.h"

#include <assert.h>
#include <stdalign.h>
#include <string.h>
#include <sys/param.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
    TURNED = LANES * LANES, /* entries that are mixed */
    ROWS = 6,               /* that meet a tile at once */
    BAND_BYTES = 192 << 10, /* of rounded rows, which stay in the second cache */
    MOST_BAND_ROWS = 40 * ROWS,
    UNSIGNED = 128, /* VNNI takes one side without a sign, so this is added to it */
};

struct quantized {
    int32_t depth;
    int32_t padded; /* to a multiple of TURNED */
    int32_t width;
    int8_t *tiles;   /* [tiles, padded * TILE_ITEMS]: see tile_position */
    float *scales;   /* [tiles, TILE_ITEMS] */
    int32_t *starts; /* likewise: what undoes UNSIGNED */
};

/* Times the Hadamard matrix of order TURNED, whose square is TURNED times the identity. */
INLINE void turn(float *out, const float *values) {
    lanes held[LANES];
#pragma GCC unroll 8
    for (int at = 0; at < LANES; at++) {
        lanes x = LANES_AT(values + at * LANES);
        x = __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6) +
            x * (lanes){1, -1, 1, -1, 1, -1, 1, -1};
        x = __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5) +
            x * (lanes){1, 1, -1, -1, 1, 1, -1, -1};
        held[at] = __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3) +
                   x * (lanes){1, 1, 1, 1, -1, -1, -1, -1};
    }
#pragma GCC unroll 3
    for (int apart = 1; apart < LANES; apart *= 2)
#pragma GCC unroll 8
        for (int at = 0; at < LANES; at++)
            if (!(at & apart)) {
                lanes difference = held[at] - held[at + apart];
                held[at] += held[at + apart];
                held[at + apart] = difference;
            }
#pragma GCC unroll 8
    for (int at = 0; at < LANES; at++)
        LANES_AT(out + at * LANES) = held[at];
}

/* Turns and rounds `depth` values, adds `shift`, and gives their scale: not finite if one is not.
 */
INLINE float round_row_body(uint8_t *restrict out, const float *values, int32_t depth, int shift) {
    alignas(64) float turned[QUANTIZED_DEEPEST];
    int32_t padded = 0;
    for (; padded + TURNED <= depth; padded += TURNED)
        turn(turned + padded, values + padded);
    if (padded < depth) {
        float last[TURNED] = {0};
        memcpy(last, values + padded, (size_t)(depth - padded) * sizeof(float));
        turn(turned + padded, last);
        padded += TURNED;
    }
    int32_t most = 0; /* without the sign, floats are in the order of their bits */
    for (int32_t at = 0; at < padded; at++)
        most = MAX(most, (int32_t)((float_bits){turned[at]}.bits & INT32_MAX));
    float scale = (float_bits){.bits = (uint32_t)most}.number / INT8_MAX;
    float factor = scale > 1e-30F ? 1 / scale : 0;
    float rounder = 0x1.8p23F + (float)shift; /* adding it leaves an integer in the low bits */
    for (int32_t at = 0; at < padded; at++)
        out[at] = (uint8_t)(float_bits){turned[at] * factor + rounder}.bits;
    return scale;
}
static float round_row(uint8_t *out, const float *values, int32_t depth, int shift);
KERNEL(float, round_row, (uint8_t * out, const float *values, int32_t depth, int shift),
       (out, values, depth, shift))

static void put_column(quantized *self, int32_t column, const float *values) {
    alignas(64) int8_t bytes[QUANTIZED_DEEPEST];
    int32_t slot = column % TILE_ITEMS;
    int8_t *tile = self->tiles + (int64_t)(column - slot) * self->padded;
    self->scales[column] = round_row((uint8_t *)bytes, values, self->depth, 0) / TURNED;
    for (int32_t at = 0; at < self->padded; at += QUAD)
        memcpy(tile + tile_position(slot, at), bytes + at, QUAD);
    int32_t sum = 0;
    for (int32_t at = 0; at < self->padded; at++)
        sum += bytes[at];
    self->starts[column] = -UNSIGNED * sum;
}

quantized *quantized_new(arena *memory, const float *values, int32_t depth, int32_t width) {
    assert(depth >= 1 && depth <= QUANTIZED_DEEPEST);
    quantized *self = NEW(memory, quantized, 1);
    int64_t room = roundup(width, TILE_ITEMS);
    *self = (quantized){.depth = depth, .padded = roundup(depth, TURNED), .width = width};
    self->tiles = NEW(memory, int8_t, room * self->padded);
    self->scales = NEW(memory, float, room);
    self->starts = NEW(memory, int32_t, room);
    float *columns = NEW(memory, float, (int64_t)2 * LANES * depth);
    for (int32_t first = 0; first < width; first += 2 * LANES) {
        int32_t count = MIN(2 * LANES, width - first);
        floats_transpose(columns, depth, values + first, width, depth, count);
        for (int32_t at = 0; at < count; at++)
            put_column(self, first + at, columns + (int64_t)at * depth);
    }
    arena_free(columns);
    return self;
}

/* ROWS rows against one tile. */
typedef struct {
    const uint8_t *rows; /* [ROWS, depth] */
    const int8_t *tile;
    int64_t depth;
    const int32_t *starts; /* [TILE_ITEMS] */
    int32_t (*sums)[TILE_ITEMS];
} meeting;

#define UNROLLED _Pragma("GCC unroll 8")

#ifdef __x86_64__
FOR_AVX512 static void meet_avx512(meeting self) {
    enum { PARTS = TILE_ITEMS / 16 };
    __v16si sums[ROWS][PARTS];
    UNROLLED for (int row = 0; row < ROWS; row++) UNROLLED for (int part = 0; part < PARTS; part++)
        sums[row][part] = ((const __v16si *)self.starts)[part];
    for (int64_t at = 0; at < self.depth; at += QUAD) {
        const __m512i *columns = (const __m512i *)(self.tile + at * TILE_ITEMS);
        UNROLLED for (int row = 0; row < ROWS; row++) {
            __m512i quad =
                _mm512_broadcastd_epi32(_mm_loadu_si32(self.rows + row * self.depth + at));
            UNROLLED for (int part = 0; part < PARTS; part++) sums[row][part] =
                (__v16si)_mm512_dpbusd_epi32((__m512i)sums[row][part], quad, columns[part]);
        }
    }
    UNROLLED for (int row = 0; row < ROWS; row++)
        UNROLLED for (int part = 0; part < PARTS; part++)((__v16si *)self.sums[row])[part] =
            sums[row][part];
}

/* Two products are added in 16 bits, which holds 2 * 127 * 127: so the sign moves to one side. */
FOR_AVX2 static void meet_avx2(meeting self) {
    for (int64_t part = 0; part < TILE_ITEMS / LANES; part++) {
        __v8si sums[ROWS] = {0};
        for (int64_t at = 0; at < self.depth; at += QUAD) {
            __m256i columns = ((const __m256i *)(self.tile + at * TILE_ITEMS))[part];
            __m256i sizes = _mm256_abs_epi8(columns);
            UNROLLED for (int row = 0; row < ROWS; row++) {
                __m256i quad =
                    _mm256_broadcastd_epi32(_mm_loadu_si32(self.rows + row * self.depth + at));
                __m256i pairs = _mm256_maddubs_epi16(sizes, _mm256_sign_epi8(quad, columns));
                sums[row] += (__v8si)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
            }
        }
        UNROLLED for (int row = 0; row < ROWS; row++)((__v8si *)self.sums[row])[part] = sums[row];
    }
}
#endif

static void meet_plain(meeting self) {
    memset(self.sums, 0, ROWS * sizeof *self.sums);
    for (int row = 0; row < ROWS; row++)
        for (int32_t at = 0; at < self.depth; at += QUAD)
            for (int slot = 0; slot < TILE_ITEMS; slot++)
                for (int byte = 0; byte < QUAD; byte++)
                    self.sums[row][slot] += self.tile[tile_position(slot, at) + byte] *
                                            (int8_t)self.rows[row * self.depth + at + byte];
}

INLINE void meet(meeting self) {
#ifdef __x86_64__
    if (vector_level_in_use != LEVEL_PLAIN) {
        (vector_level_in_use == LEVEL_AVX512 ? meet_avx512 : meet_avx2)(self);
        return;
    }
#endif
    meet_plain(self);
}

/* Rounded rows, with room to make their count a multiple of ROWS. */
typedef struct {
    int32_t count;
    float scales[MOST_BAND_ROWS];
    alignas(64) uint8_t bytes[BAND_BYTES];
} band;

INLINE void multiply_band_body(const band *left, const quantized *right, const float *bias,
                               float *out) {
    static const float zeros[TILE_ITEMS];
    alignas(64) int32_t sums[ROWS][TILE_ITEMS];
    int64_t depth = right->padded;
    for (int64_t column = 0; column < right->width; column += TILE_ITEMS) {
        int64_t width = MIN(TILE_ITEMS, right->width - column);
        const float *scales = right->scales + column;
        const float *shifts = bias ? bias + column : zeros;
        for (int64_t first = 0; first < left->count; first += ROWS) {
            int64_t end = MIN(first + ROWS, left->count);
            for (int64_t row = first; row < end; row++)
                vector_prefetch(out + row * right->width + column, (int32_t)width);
            meet((meeting){left->bytes + first * depth, right->tiles + column * depth, depth,
                           right->starts + column, sums});
            for (int64_t row = first; row < end; row++) {
                float *results = out + row * right->width + column;
                float scale = left->scales[row];
                FOR_EACH (at, width)
                    results[at] = (float)sums[row - first][at] * scale * scales[at] + shifts[at];
            }
        }
    }
}
static void multiply_band(const band *left, const quantized *right, const float *bias, float *out);
KERNEL(void, multiply_band,
       (const band *left, const quantized *right, const float *bias, float *out),
       (left, right, bias, out))

void quantized_multiply(const float *left, int32_t rows, const quantized *right, const float *bias,
                        float *out) {
    band rounded;
    int64_t depth = right->padded;
    int32_t most = MIN(MOST_BAND_ROWS, BAND_BYTES / right->padded / ROWS * ROWS);
    int shift = vector_level_in_use == LEVEL_AVX512 ? UNSIGNED : 0;
    for (int64_t first = 0; first < rows; first += most) {
        rounded.count = (int32_t)MIN(most, rows - first);
        for (int32_t row = 0; row < rounded.count; row++)
            rounded.scales[row] =
                round_row(rounded.bytes + row * depth, left + (first + row) * right->depth,
                          right->depth, shift);
        memset(rounded.bytes + rounded.count * depth, 0,
               (size_t)((roundup(rounded.count, ROWS) - rounded.count) * depth));
        multiply_band(&rounded, right, bias, out + first * right->width);
    }
}
