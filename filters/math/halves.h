/* Numbers of 16 bits as float32, exactly. out, halves: [count] */
#pragma once

#include <stdint.h>

/* IEEE's binary16. */
void halves_widen(float *out, const uint16_t *halves, int64_t count);
/* bfloat16, which is the upper half of a float32. */
void brain_halves_widen(float *out, const uint16_t *halves, int64_t count);
