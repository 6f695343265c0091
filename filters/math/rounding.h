/* Floats rounded to bfloat16, in pairs that take the place of one float: the operands of a product
 * with `halves`. The last of an odd count is paired with 0. Only for when halves_available(). */
#pragma once

#include "filters/math/vector.h"

#include <stdbool.h>

#ifdef __x86_64__
#define FOR_HALVES __attribute__((target("avx2,fma,avx512f,avx512vl,avx512bw,avx512bf16")))
#endif

/* Whether the processor multiplies them, at the level in use. */
bool halves_available(void);

/* Both read values [rows, width] and write rows that are `out_step` apart. */

/* Pairs neighbours in a row: [rows, (width + 1) / 2] */
void halves_along(float *out, int64_t out_step, const float *values, int64_t step, int32_t rows,
                  int32_t width);
/* Pairs neighbours in a column: [(rows + 1) / 2, width] */
void halves_down(float *out, int64_t out_step, const float *values, int64_t step, int32_t rows,
                 int32_t width);
