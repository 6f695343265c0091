/* Number-by-number work on runs of floats. Where there is an `add`, the result is added to what
 * `out` holds if it is true, and replaces it otherwise. `out` may be one of the inputs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* factor values */
void floats_scale(float *out, const float *values, float factor, int64_t count, bool add);
/* left right */
void floats_multiply(float *out, const float *left, const float *right, int64_t count, bool add);
/* left_factor left + right_factor right */
void floats_blend(float *out, const float *left, float left_factor, const float *right,
                  float right_factor, int64_t count, bool add);
/* factor values + shift */
void floats_shift(float *out, const float *values, float factor, float shift, int64_t count,
                  bool add);
/* left right + base */
void floats_multiply_add(float *out, const float *left, const float *right, const float *base,
                         int64_t count);
/* The greater of each pair, or NaN if either is. */
void floats_most(float *out, const float *left, const float *right, int64_t count);
/* values / divisor */
void floats_divide(float *out, const float *values, float divisor, int64_t count);

/* out += each row. values: [rows, width] */
void floats_add_rows(float *out, const float *values, int32_t rows, int32_t width);
/* out [width, rows] = values [rows, width] transposed. Each has its rows a step apart. */
void floats_transpose(float *out, int64_t out_step, const float *values, int64_t step, int32_t rows,
                      int32_t width);
/* out += each row of left right. */
void floats_add_row_products(float *out, const float *left, const float *right, int32_t rows,
                             int32_t width);
double floats_sum(const float *values, int64_t count);
/* Maps the least value to `lowest` and the greatest to `highest`, in a straight line; if all are
 * equal, to the middle. They are finite. */
void floats_stretch(float *out, const float *values, int64_t count, float lowest, float highest);
/* Whether none is NaN or infinite. */
bool floats_finite(const float *values, int64_t count);

/* Which numbers are dropped follows from the seed and their positions, so no mask is stored. */
typedef struct {
    uint64_t seed;
    float rate; /* below 1 */
} dropout_mask;

/* 0 or values / (1 - rate), for the positions first .. first + count). */
void floats_drop(float *out, const float *values, dropout_mask mask, int64_t first, int64_t count,
                 bool add);

/* Makes this thread treat numbers below 1e-38 as 0, or stop doing so. Weights and moments that
 * decay end up there, where some processors are a hundred times slower. */
void floats_flush_tiny(bool flush);
