/* Small orthogonal matrices. Every matrix here is [size, size], and no two arguments overlap. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The Cayley transform (I - A)^-1 (I + A) of A = free - free', which is orthogonal whatever `free`
 * holds, and I where that is 0. */
void rotation_cayley(float *rotation, const float *free, int32_t size);
/* From the gradient of that rotation, gives the gradient of `free`, or adds it.
 * room: [2, size, size]. `slopes` is overwritten. */
void rotation_cayley_slopes(float *out, const float *rotation, float *slopes, int32_t size,
                            float *room, bool add);

/* The R that brings moved R closest to `fixed`, in least squares (orthogonal Procrustes), from
 * products = moved' fixed. Directions in which that is nil are dropped. */
void rotation_between(float *rotation, const double *products, int32_t size);
