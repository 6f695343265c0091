/* The inverse of a large symmetric positive definite matrix. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Reads the lower triangle of values [size, size], and writes the whole inverse over it. Gives
 * false, and leaves nonsense, if it is not positive definite in single precision. Uses threads. */
bool symmetric_invert(float *values, int32_t size);
/* The scratch memory that takes. */
double symmetric_invert_bytes(int32_t size);
