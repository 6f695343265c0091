/* Vector code that is written once, compiled for each instruction set, and chosen at run time. */
#pragma once

#include <stdint.h>

typedef enum {
    LEVEL_PLAIN,  /* whatever the compiler targets by default */
    LEVEL_AVX2,   /* with FMA */
    LEVEL_AVX512, /* with VNNI */
} vector_level;

/* The level that kernels run at: at first, the highest that the processor has. Tests lower it. */
extern vector_level vector_level_in_use;

enum { LANES = 8 };
/* Reads and writes LANES floats at any address. */
typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));
#define LANES_AT(address) (*(lanes *)(address))

/* For whatever a kernel calls, so that it is compiled for the kernel's level. */
#define INLINE static inline __attribute__((always_inline))

#ifdef __x86_64__
#define FOR_AVX2 __attribute__((target("avx2,fma")))
#define FOR_AVX512 __attribute__((target("avx2,fma,avx512f,avx512vl,avx512bw,avx512dq,avx512vnni")))
#else
#define FOR_AVX2
#define FOR_AVX512
#endif

/* Defines the function `name` from the INLINE function `name_body`:
 *     KERNEL(float, sum, (const float *values, int count), (values, count))
 * Unlike target_clones, this lets one machine test every level. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KERNEL(result, name, parameters, arguments)                                                \
    FOR_AVX512 static result name##_avx512 parameters {                                            \
        return name##_body arguments;                                                              \
    }                                                                                              \
    FOR_AVX2 static result name##_avx2 parameters {                                                \
        return name##_body arguments;                                                              \
    }                                                                                              \
    __attribute__((noinline)) static result name##_plain parameters {                              \
        return name##_body arguments;                                                              \
    }                                                                                              \
    result name parameters {                                                                       \
        return vector_level_in_use == LEVEL_AVX512 ? name##_avx512 arguments                       \
               : vector_level_in_use == LEVEL_AVX2 ? name##_avx2 arguments                         \
                                                   : name##_plain arguments;                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* The least multiple of LANES that is at least `width`. */
static inline int32_t lanes_padded(int64_t width) {
    return (int32_t)((width + LANES - 1) / LANES * LANES);
}

INLINE float lanes_total(const lanes *self) {
    lanes sums = *self + __builtin_shufflevector(*self, *self, 4, 5, 6, 7, 0, 1, 2, 3);
    sums += __builtin_shufflevector(sums, sums, 2, 3, 0, 1, 6, 7, 4, 5);
    return sums[0] + sums[1];
}

/* vector_dot, for use inside a kernel. */
INLINE float lanes_dot(const float *left, const float *right, int32_t count) {
    lanes even = {0};
    lanes odd = {0};
    int32_t at = 0;
    for (; at + 2 * LANES <= count; at += 2 * LANES) {
        even += LANES_AT(left + at) * LANES_AT(right + at);
        odd += LANES_AT(left + at + LANES) * LANES_AT(right + at + LANES);
    }
    if (at + LANES <= count) {
        even += LANES_AT(left + at) * LANES_AT(right + at);
        at += LANES;
    }
    even += odd;
    float sum = lanes_total(&even);
    for (; at < count; at++)
        sum += left[at] * right[at];
    return sum;
}

/* Starts to bring floats into the cache. */
INLINE void vector_prefetch(const float *values, int32_t count) {
    enum { LINE = 16 };
    for (int32_t at = 0; at < count; at += LINE)
        __builtin_prefetch(values + at);
}

/* The same numbers give the same bits, wherever they lie. */
float vector_dot(const float *left, const float *right, int32_t count);
/* The Euclidean length, which neither overflows nor underflows. */
double vector_norm(const float *values, int32_t count);
