/* Functions of one float for a kernel's loop. They have no branch and call nothing, so the
 * compiler turns the loop into vector code of any width, whose tail gives the same bits. */
#pragma once

#include "filters/math/vector.h"

#include <math.h>
#include <stdbool.h>

typedef union {
    float number;
    uint32_t bits;
} float_bits;

/* `?:` on floats is not vectorised, since a branch not taken might have trapped. */
INLINE float smooth_choose(bool first, float one, float other) {
    uint32_t mask = -(uint32_t)first;
    uint32_t bits = ((float_bits){one}.bits & mask) | ((float_bits){other}.bits & ~mask);
    return (float_bits){.bits = bits}.number;
}

/* e^x for x <= 0, within 3 parts in 10^7, and 0 below -87: 2^n e^r, with |r| <= ln(2) / 2. */
INLINE float smooth_exp(float x) {
    const float rounder = 0x1.8p23F; /* adding it leaves an integer in the low bits */
    float_bits shifted = {x * (float)M_LOG2E + rounder};
    float n = shifted.number - rounder;
    float r = x - n * 0.693359375F + n * 2.12194440e-4F;
    float series = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720));
    series = 1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * series)));
    float power = (float_bits){.bits = (shifted.bits + 127) << 23}.number;
    return smooth_choose(x < -87, 0, series * power);
}

INLINE float smooth_sigmoid(float x) {
    float small = smooth_exp(-fabsf(x));
    return smooth_choose(x < 0, small, 1) / (1 + small);
}

/* log(1 + e^x), through log(1 + y) = 2 atanh(y / (2 + y)). */
INLINE float smooth_softplus(float x) {
    float small = smooth_exp(-fabsf(x));
    float z = small / (2 + small);
    float s = z * z;
    float series = 1.0F / 7 + s * (1.0F / 9 + s * (1.0F / 11 + s * (1.0F / 13)));
    return smooth_choose(x < 0, 0, x) + 2 * z * (1 + s * (1.0F / 3 + s * (0.2F + s * series)));
}

INLINE float smooth_tanh(float x) {
    float small = smooth_exp(-2 * fabsf(x));
    return copysignf((1 - small) / (1 + small), x);
}

/* The standard normal distribution function, within 2e-7 (Abramowitz and Stegun 7.1.26). */
INLINE float smooth_normal_below(float x) {
    float t = 1 / (1 + 0.3275911F * (float)M_SQRT1_2 * fabsf(x));
    float series = 1.421413741F + t * (-1.453152027F + t * 1.061405429F);
    series = t * (0.254829592F + t * (-0.284496736F + t * series));
    float tail = 0.5F * series * smooth_exp(-0.5F * x * x);
    return smooth_choose(x < 0, tail, 1 - tail);
}

/* A loop whose turns are independent, though its output may be one of its inputs. */
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FOR_EACH(at, count) _Pragma("omp simd") for (int64_t at = 0; at < (count); at++)
