#include "filters/math/kmeans/sketch.h"

#include "filters/math/vector.h"

#include <float.h>
#include <math.h>
#include <stdalign.h>
#include <string.h>
#include <sys/param.h>

/* The length of every vector's integers, so that no product of two can overflow. */
#define LENGTH 32000.0

enum { STEP = 2 * SKETCH_ROWS }; /* integers from one pair of a tile to the next */

sketch sketch_new(arena *memory, int32_t count, int32_t width, int32_t tile) {
    int64_t room = ((int64_t)count / tile + 2) * tile; /* kernels run a little past the end */
    int32_t pairs = (width + 1) / 2;
    /* Each integer is off by a half at most, and a little for the float it came through. */
    double error = 0.51 * sqrt(width) / LENGTH;
    return (sketch){.pairs = pairs,
                    .tile = tile,
                    .values = NEW(memory, int16_t, room * pairs * 2),
                    .scales = NEW(memory, float, room),
                    .squares = NEW(memory, float, room),
                    .rounding = (float)(2 * error + error * error + 8 * FLT_EPSILON)};
}

INLINE void sketch_set_body(sketch *self, int32_t at, const float *values, int32_t width,
                            double square) {
    enum { RUN = 256 };
    double scale = sqrt(square) / LENGTH;
    float factor = scale > FLT_MIN ? (float)(1 / scale) : 0;
    self->scales[at] = scale > FLT_MIN ? (float)scale : 0;
    self->squares[at] = (float)(square * (1 - self->rounding)) - UNDERFLOW_ERROR / 2;
    int64_t step = 2 * (int64_t)self->tile;
    int16_t *to = self->values + at / self->tile * step * self->pairs + at % self->tile * 2L;
    for (int32_t first = 0; first < width; first += RUN) {
        int16_t rounded[RUN + 1];
        int32_t count = MIN(RUN, width - first);
        for (int32_t each = 0; each < count; each++) {
            float value = values[first + each] * factor;
            rounded[each] = (int16_t)(value + copysignf(0.5F, value));
        }
        rounded[count] = 0;
        for (int32_t each = 0; each < count; each += 2, to += step)
            memcpy(to, rounded + each, 2 * sizeof *to);
    }
}
KERNEL(void, sketch_set,
       (sketch * self, int32_t at, const float *values, int32_t width, double square),
       (self, at, values, width, square))

/* Each of these fills dots [count, SKETCH_ROWS], from centres [count, pairs, 2]. */

#ifdef __x86_64__
#include <immintrin.h>

/* count: a constant, at most 4. ahead: [pairs, STEP / 2], to bring into the cache */
FOR_AVX512 INLINE void some_dots_avx512(const int16_t *tile, int64_t pairs, const int16_t *centres,
                                        const int count, const int16_t *ahead, int32_t *dots) {
    enum { PARTS = 4 };
    __v16si sums[4][PARTS] = {0};
    for (int64_t pair = 0; pair < pairs; pair++) {
        const __m512i *rows = (const __m512i *)(tile + pair * STEP);
        __builtin_prefetch(ahead + pair * STEP / 2);
        __builtin_prefetch(ahead + pair * STEP / 2 + STEP / 4);
        for (int centre = 0; centre < count; centre++) {
            __m512i both =
                _mm512_broadcastd_epi32(_mm_loadu_si32(centres + 2 * (centre * pairs + pair)));
            for (int part = 0; part < PARTS; part++)
                sums[centre][part] =
                    (__v16si)_mm512_dpwssd_epi32((__m512i)sums[centre][part], rows[part], both);
        }
    }
#pragma GCC unroll 4
    for (int centre = 0; centre < count; centre++)
#pragma GCC unroll 4
        for (int part = 0; part < PARTS; part++)
            ((__m512i *)dots)[centre * PARTS + part] = (__m512i)sums[centre][part];
}

FOR_AVX512 static void dots_avx512(const int16_t *tile, int64_t pairs, const int16_t *centres,
                                   int32_t count, int32_t *dots) {
    for (int64_t at = 0; at < count; at += 4) {
        const int16_t *ahead = tile + pairs * STEP + (at ? pairs * STEP / 2 : 0);
        const int16_t *some = centres + 2 * at * pairs;
        if (count - at >= 4)
            some_dots_avx512(tile, pairs, some, 4, ahead, dots + at * SKETCH_ROWS);
        else if (count - at == 3)
            some_dots_avx512(tile, pairs, some, 3, ahead, dots + at * SKETCH_ROWS);
        else
            some_dots_avx512(tile, pairs, some, 2, ahead, dots + at * SKETCH_ROWS);
    }
}

/* Half a tile by two centres, so that each load serves two products. The sums are neither cleared
 * nor stored as an array, which GCC would do through the stack. */
FOR_AVX2 INLINE void some_dots_avx2(const int16_t *half, int64_t pairs, const int16_t *centres,
                                    const int16_t *ahead, int32_t *dots) {
    enum { PARTS = SKETCH_ROWS / 2 / LANES };
    __v8si first[PARTS] = {0};
    __v8si second[PARTS] = {0};
    for (int64_t pair = 0; pair < pairs; pair++) {
        __builtin_prefetch(ahead + pair * STEP / 4);
        __m256i one = _mm256_broadcastd_epi32(_mm_loadu_si32(centres + 2 * pair));
        __m256i other = _mm256_broadcastd_epi32(_mm_loadu_si32(centres + 2 * (pairs + pair)));
        for (int part = 0; part < PARTS; part++) {
            __m256i rows = ((const __m256i *)(half + pair * STEP))[part];
            first[part] += (__v8si)_mm256_madd_epi16(rows, one);
            second[part] += (__v8si)_mm256_madd_epi16(rows, other);
        }
    }
#pragma GCC unroll 4
    for (int part = 0; part < PARTS; part++) {
        ((__m256i *)dots)[part] = (__m256i)first[part];
        ((__m256i *)(dots + SKETCH_ROWS))[part] = (__m256i)second[part];
    }
}

FOR_AVX2 static void dots_avx2(const int16_t *tile, int64_t pairs, const int16_t *centres,
                               int32_t count, int32_t *dots) {
    for (int64_t at = 0; at < count; at += 2)
        for (int64_t half = 0; half < 2; half++)
            some_dots_avx2(tile + half * STEP / 2, pairs, centres + 2 * at * pairs,
                           tile + pairs * STEP + (at + half) % 4 * pairs * STEP / 4,
                           dots + at * SKETCH_ROWS + half * SKETCH_ROWS / 2);
}
#endif

static void dots_plain(const int16_t *tile, int64_t pairs, const int16_t *centres, int32_t count,
                       int32_t *dots) {
    memset(dots, 0, (size_t)count * SKETCH_ROWS * sizeof *dots);
    for (int32_t centre = 0; centre < count; centre++, dots += SKETCH_ROWS)
        for (int64_t pair = 0; pair < pairs; pair++, centres += 2)
            for (int64_t row = 0; row < SKETCH_ROWS; row++)
                dots[row] += tile[pair * STEP + 2 * row] * centres[0] +
                             tile[pair * STEP + 2 * row + 1] * centres[1];
}

static void find_dots(const sketch *rows, int32_t row, const sketch *centres, int32_t first,
                      int32_t count, int32_t *dots) {
    int64_t pairs = rows->pairs;
    __typeof__(dots_plain) *find = dots_plain;
#ifdef __x86_64__
    if (vector_level_in_use != LEVEL_PLAIN)
        find = vector_level_in_use == LEVEL_AVX512 ? dots_avx512 : dots_avx2;
#endif
    find(rows->values + row * pairs * 2, pairs, centres->values + first * pairs * 2, count, dots);
}

/* |x|^2 + |c|^2 - 2 x.c */
INLINE float floor_of(const sketch *rows, int64_t row, const sketch *centres, int32_t centre,
                      int32_t dot) {
    return (float)dot * (-2 * centres->scales[centre]) * rows->scales[row] +
           (rows->squares[row] + centres->squares[centre]);
}

INLINE void sketch_floors_body(const sketch *rows, int32_t row, const sketch *centres,
                               int32_t first, int32_t count, float *restrict floors) {
    alignas(64) int32_t dots[SKETCH_CENTRES][SKETCH_ROWS];
    find_dots(rows, row, centres, first, count, dots[0]);
    for (int32_t at = 0; at < count; at++, floors += SKETCH_ROWS)
#pragma omp simd simdlen(16)
        for (int64_t slot = 0; slot < SKETCH_ROWS; slot++)
            floors[slot] = floor_of(rows, row + slot, centres, first + at, dots[at][slot]);
}
KERNEL(void, sketch_floors,
       (const sketch *rows, int32_t row, const sketch *centres, int32_t first, int32_t count,
        float *floors),
       (rows, row, centres, first, count, floors))

/* Takes in the floors of some centres, with what is known of each row in registers. */
INLINE void keep_two_least(const sketch *rows, int32_t row, const sketch *centres, int32_t first,
                           const int count, const int32_t *dots, two_least *restrict best) {
#pragma omp simd simdlen(16)
    for (int64_t slot = 0; slot < SKETCH_ROWS; slot++) {
        float least = best->least[slot];
        float second = best->second[slot];
        int32_t centre = best->centre[slot];
#pragma GCC unroll 8
        for (int32_t at = 0; at < count; at++) {
            float under =
                floor_of(rows, row + slot, centres, first + at, dots[at * SKETCH_ROWS + slot]);
            float higher = under < least ? least : under;
            centre = under < least ? first + at : centre;
            least = under < least ? under : least;
            second = higher < second ? higher : second;
        }
        best->least[slot] = least;
        best->second[slot] = second;
        best->centre[slot] = centre;
    }
}

INLINE void sketch_two_least_body(const sketch *rows, int32_t row, const sketch *centres,
                                  int32_t first, int32_t count, two_least *found) {
    alignas(64) int32_t dots[SKETCH_CENTRES][SKETCH_ROWS];
    alignas(64) two_least best;
    for (int32_t slot = 0; slot < SKETCH_ROWS; slot++) {
        best.least[slot] = best.second[slot] = INFINITY;
        best.centre[slot] = first;
    }
    for (int32_t end = first + count; first < end; first += SKETCH_CENTRES) {
        int32_t some = MIN(SKETCH_CENTRES, end - first);
        find_dots(rows, row, centres, first, some, dots[0]);
        int32_t at = 0;
        for (; at + 8 <= some; at += 8)
            keep_two_least(rows, row, centres, first + at, 8, dots[at], &best);
        for (; at < some; at++)
            keep_two_least(rows, row, centres, first + at, 1, dots[at], &best);
    }
    *found = best;
}
KERNEL(void, sketch_two_least,
       (const sketch *rows, int32_t row, const sketch *centres, int32_t first, int32_t count,
        two_least *found),
       (rows, row, centres, first, count, found))
