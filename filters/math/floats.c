#include "filters/math/floats.h"

#include "filters/math/random.h"
#include "filters/math/smooth.h"

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

enum { BAND_PARTS = 2, BAND = BAND_PARTS * LANES, WIDEST_BANDED = 64 };

// NOLINTBEGIN(bugprone-branch-clone): clang-tidy does not look inside OpenMP loops

/* Writes or adds `formula` for each `at`. What is overwritten is not read: it may be rubbish. */
#define PUT_EACH(out, count, add, formula)                                                         \
    do {                                                                                           \
        if (add) {                                                                                 \
            FOR_EACH (at, count)                                                                   \
                (out)[at] += (formula);                                                            \
        } else {                                                                                   \
            FOR_EACH (at, count)                                                                   \
                (out)[at] = (formula);                                                             \
        }                                                                                          \
    } while (0)

INLINE void floats_scale_body(float *out, const float *values, float factor, int64_t count,
                              bool add) {
    PUT_EACH(out, count, add, factor * values[at]);
}
KERNEL(void, floats_scale, (float *out, const float *values, float factor, int64_t count, bool add),
       (out, values, factor, count, add))

INLINE void floats_multiply_body(float *out, const float *left, const float *right, int64_t count,
                                 bool add) {
    PUT_EACH(out, count, add, left[at] * right[at]);
}
KERNEL(void, floats_multiply,
       (float *out, const float *left, const float *right, int64_t count, bool add),
       (out, left, right, count, add))

INLINE void floats_blend_body(float *out, const float *left, float left_factor, const float *right,
                              float right_factor, int64_t count, bool add) {
    PUT_EACH(out, count, add, left_factor * left[at] + right_factor * right[at]);
}
KERNEL(void, floats_blend,
       (float *out, const float *left, float left_factor, const float *right, float right_factor,
        int64_t count, bool add),
       (out, left, left_factor, right, right_factor, count, add))

INLINE void floats_shift_body(float *out, const float *values, float factor, float shift,
                              int64_t count, bool add) {
    PUT_EACH(out, count, add, factor * values[at] + shift);
}
KERNEL(void, floats_shift,
       (float *out, const float *values, float factor, float shift, int64_t count, bool add),
       (out, values, factor, shift, count, add))

INLINE void floats_multiply_add_body(float *out, const float *left, const float *right,
                                     const float *base, int64_t count) {
    FOR_EACH (at, count)
        out[at] = left[at] * right[at] + base[at];
}
KERNEL(void, floats_multiply_add,
       (float *out, const float *left, const float *right, const float *base, int64_t count),
       (out, left, right, base, count))

INLINE void floats_most_body(float *out, const float *left, const float *right, int64_t count) {
    FOR_EACH (at, count)
        out[at] = smooth_choose((left[at] > right[at]) | isnan(left[at]), left[at], right[at]);
}
KERNEL(void, floats_most, (float *out, const float *left, const float *right, int64_t count),
       (out, left, right, count))

INLINE void floats_divide_body(float *out, const float *values, float divisor, int64_t count) {
    FOR_EACH (at, count)
        out[at] = values[at] / divisor;
}
KERNEL(void, floats_divide, (float *out, const float *values, float divisor, int64_t count),
       (out, values, divisor, count))

/* Sums for BAND columns stay in registers. `factors` may be NULL. */
INLINE void add_band(float *out, const float *values, const float *factors, int64_t rows,
                     int64_t width) {
    lanes sums[BAND_PARTS];
    for (int64_t part = 0; part < BAND_PARTS; part++)
        sums[part] = LANES_AT(out + part * LANES);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t part = 0; part < BAND_PARTS; part++) {
            lanes terms = LANES_AT(values + row * width + part * LANES);
            if (factors)
                terms *= LANES_AT(factors + row * width + part * LANES);
            sums[part] += terms;
        }
    for (int64_t part = 0; part < BAND_PARTS; part++)
        LANES_AT(out + part * LANES) = sums[part];
}

/* Narrow rows would otherwise each wait for the last one's sums to be stored. */
INLINE void add_rows(float *out, const float *values, const float *factors, int32_t rows,
                     int32_t width) {
    int64_t done = 0;
    for (; width <= WIDEST_BANDED && done + BAND <= width; done += BAND)
        add_band(out + done, values + done, factors ? factors + done : NULL, rows, width);
    for (int64_t row = 0; row < rows && done < width; row++)
        FOR_EACH (at, width - done)
            out[done + at] +=
                values[row * width + done + at] * (factors ? factors[row * width + done + at] : 1);
}

INLINE void floats_add_rows_body(float *out, const float *values, int32_t rows, int32_t width) {
    if (width == 1) {
        *out += (float)floats_sum(values, rows);
        return;
    }
    add_rows(out, values, NULL, rows, width);
}
KERNEL(void, floats_add_rows, (float *out, const float *values, int32_t rows, int32_t width),
       (out, values, rows, width))

/* Three perfect shuffles of eight rows transpose them. */
INLINE void transpose_square(float *out, int64_t out_step, const float *values, int64_t step) {
    lanes held[LANES];
    lanes next[LANES];
    for (int row = 0; row < LANES; row++)
        held[row] = LANES_AT(values + row * step);
    for (int round = 0; round < 3; round++) {
        for (int64_t row = 0; row < LANES / 2; row++) {
            next[2 * row] =
                __builtin_shufflevector(held[row], held[row + LANES / 2], 0, 8, 1, 9, 2, 10, 3, 11);
            next[2 * row + 1] = __builtin_shufflevector(held[row], held[row + LANES / 2], 4, 12, 5,
                                                        13, 6, 14, 7, 15);
        }
        for (int row = 0; row < LANES; row++)
            held[row] = next[row];
    }
    for (int row = 0; row < LANES; row++)
        LANES_AT(out + row * out_step) = held[row];
}

INLINE void floats_transpose_body(float *out, int64_t out_step, const float *values, int64_t step,
                                  int32_t rows, int32_t width) {
    int64_t whole = rows - rows % LANES;
    for (int64_t row = 0; row < whole; row += LANES)
        for (int64_t at = 0; at + LANES <= width; at += LANES)
            transpose_square(out + at * out_step + row, out_step, values + row * step + at, step);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t at = row < whole ? width - width % LANES : 0; at < width; at++)
            out[at * out_step + row] = values[row * step + at];
}
KERNEL(void, floats_transpose,
       (float *out, int64_t out_step, const float *values, int64_t step, int32_t rows,
        int32_t width),
       (out, out_step, values, step, rows, width))

INLINE void floats_add_row_products_body(float *out, const float *left, const float *right,
                                         int32_t rows, int32_t width) {
    add_rows(out, left, right, rows, width);
}
KERNEL(void, floats_add_row_products,
       (float *out, const float *left, const float *right, int32_t rows, int32_t width),
       (out, left, right, rows, width))

INLINE double floats_sum_body(const float *values, int64_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t at = 0; at < count; at++)
        sum += values[at];
    return sum;
}
KERNEL(double, floats_sum, (const float *values, int64_t count), (values, count))

/* Not a kernel: its runs are short, and wide vectors would spend longer on their tails. */
INLINE void floats_stretch_body(float *out, const float *values, int64_t count, float lowest,
                                float highest) {
    float least = INFINITY;
    float greatest = -INFINITY;
#pragma omp simd reduction(min : least) reduction(max : greatest)
    for (int64_t at = 0; at < count; at++) {
        least = least < values[at] ? least : values[at];
        greatest = greatest > values[at] ? greatest : values[at];
    }
    bool differ = greatest > least;
    double start = differ ? lowest : (lowest + highest) / 2;
    double slope = differ ? (highest - lowest) / ((double)greatest - least) : 0;
#pragma omp simd
    for (int64_t at = 0; at < count; at++)
        out[at] = (float)(start + slope * ((double)values[at] - least));
}
KERNEL(void, floats_stretch,
       (float *out, const float *values, int64_t count, float lowest, float highest),
       (out, values, count, lowest, highest))

INLINE bool floats_finite_body(const float *values, int64_t count) {
    const uint32_t exponent = 0x7f800000;
    uint32_t faults = 0;
    for (int64_t at = 0; at < count; at++)
        faults |= ((float_bits){values[at]}.bits & exponent) == exponent;
    return !faults;
}
KERNEL(bool, floats_finite, (const float *values, int64_t count), (values, count))

/* A keyed hash in 32 bits, which every level multiplies in vectors. The second half of the key
 * goes in midway, so that two masks are not shifts of one another. */
INLINE uint32_t scramble(uint64_t key, uint32_t position) {
    uint32_t bits = position * 0x9e3779b9U + (uint32_t)key;
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    return (bits ^ (bits >> 13) ^ (uint32_t)(key >> 32)) * 0xc2b2ae35U;
}

INLINE void floats_drop_body(float *out, const float *values, dropout_mask mask, int64_t first,
                             int64_t count, bool add) {
    uint64_t key = random_mix(mask.seed);
    uint32_t below = (uint32_t)(mask.rate * 0x1p32);
    float scale = 1 / (1 - mask.rate);
    uint32_t position = (uint32_t)first;
    if (add) {
#pragma omp simd linear(position)
        for (int64_t at = 0; at < count; at++)
            out[at] += values[at] * smooth_choose(scramble(key, position++) < below, 0, scale);
    } else {
#pragma omp simd linear(position)
        for (int64_t at = 0; at < count; at++)
            out[at] = values[at] * smooth_choose(scramble(key, position++) < below, 0, scale);
    }
}
KERNEL(void, floats_drop,
       (float *out, const float *values, dropout_mask mask, int64_t first, int64_t count, bool add),
       (out, values, mask, first, count, add))

void floats_flush_tiny(bool flush) {
#ifdef __x86_64__
    _MM_SET_FLUSH_ZERO_MODE(flush ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
    _MM_SET_DENORMALS_ZERO_MODE(flush ? _MM_DENORMALS_ZERO_ON : _MM_DENORMALS_ZERO_OFF);
#else
    (void)flush;
#endif
}

// NOLINTEND(bugprone-branch-clone)
