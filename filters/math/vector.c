#include "filters/math/vector.h"

#include "filters/math/instructions.h"

#include <math.h>
#include <stdbool.h>

vector_level vector_level_in_use = LEVEL_PLAIN;

#ifdef __x86_64__
__attribute__((constructor)) static void choose_level(void) {
    __builtin_cpu_init();
    if (!MAY_USE("avx2") || !MAY_USE("fma"))
        return;
    bool wide = MAY_USE_AVX512("vl") && MAY_USE_AVX512("bw") && MAY_USE_AVX512("dq") &&
                MAY_USE_AVX512("vnni");
    vector_level_in_use = wide ? LEVEL_AVX512 : LEVEL_AVX2;
}
#endif

INLINE float vector_dot_body(const float *left, const float *right, int32_t count) {
    return lanes_dot(left, right, count);
}
KERNEL(float, vector_dot, (const float *left, const float *right, int32_t count),
       (left, right, count))

INLINE double vector_norm_body(const float *values, int32_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int32_t at = 0; at < count; at++)
        sum += (double)values[at] * values[at];
    return sqrt(sum);
}
KERNEL(double, vector_norm, (const float *values, int32_t count), (values, count))
