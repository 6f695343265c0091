/* Numbers of 16 bits, to and from float32. */
#pragma once

#include "filters/math/vector.h"

#include <stdbool.h>

/* Both are exact. out, halves: [count] */

/* From IEEE's binary16. */
void halves_widen(float *out, const uint16_t *halves, int64_t count);
/* From bfloat16, which is the upper half of a float32. */
void brain_halves_widen(float *out, const uint16_t *halves, int64_t count);

/* The rest round floats to bfloat16, in pairs that take the place of one float: the operands of a
 * product with `halves`. The last of an odd count is paired with 0. */

#ifdef __x86_64__
#define FOR_HALVES __attribute__((target("avx2,fma,avx512f,avx512vl,avx512bw,avx512bf16")))
#endif

/* Whether the processor multiplies them, at the level in use. If not, call neither below. */
bool halves_available(void);

/* Both read values [rows, width] and write rows that are `out_step` apart. */

/* Pairs neighbours in a row: [rows, (width + 1) / 2] */
void halves_along(float *out, int64_t out_step, const float *values, int64_t step, int32_t rows,
                  int32_t width);
/* Pairs neighbours in a column: [(rows + 1) / 2, width] */
void halves_down(float *out, int64_t out_step, const float *values, int64_t step, int32_t rows,
                 int32_t width);
