/* What the tests of vector kernels share. */
#pragma once

#include "filters/math/matrix.h"
#include "filters/math/random.h"
#include "filters/math/vector.h"

/* Repeats a statement at every level that the machine can run. */
#define AT_EVERY_LEVEL(level)                                                                      \
    for (int highest = (int)vector_level_in_use, (level) = LEVEL_PLAIN;                            \
         (level) <= highest && (vector_level_in_use = (vector_level)(level), true); (level)++)

static inline matrix normal_matrix(arena *memory, int32_t rows, int32_t width, uint64_t seed) {
    matrix made = matrix_new(memory, rows, width);
    generator draws = random_stream(seed, 0);
    for (int64_t at = 0; at < (int64_t)rows * width; at++)
        made.values[at] = (float)random_normal(&draws);
    return made;
}

static inline double exact_dot(const float *left, const float *right, int32_t count) {
    double sum = 0;
    for (int32_t at = 0; at < count; at++)
        sum += (double)left[at] * right[at];
    return sum;
}
