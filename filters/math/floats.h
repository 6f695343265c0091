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

double floats_sum(const float *values, int64_t count);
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
