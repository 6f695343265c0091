#include "filters/math/layers/activation.h"

#include "filters/math/smooth.h"

#include <string.h>

#define NORMAL_PEAK 0.3989422804F /* 1 / sqrt(2 pi) */

// NOLINTBEGIN(bugprone-branch-clone): clang-tidy does not look inside OpenMP loops

/* NaN passes through each, so that a network that diverges shows it in its loss. */
INLINE void activation_apply_body(activation kind, float *results, const float *inputs,
                                  int64_t count) {
    switch (kind) {
    case ACTIVATION_NONE:
        if (results != inputs)
            memcpy(results, inputs, (size_t)count * sizeof(float));
        break;
    case ACTIVATION_RELU:
        FOR_EACH (at, count)
            results[at] = smooth_choose(inputs[at] < 0, 0, inputs[at]);
        break;
    case ACTIVATION_LEAKY_RELU:
        FOR_EACH (at, count)
            results[at] = inputs[at] * smooth_choose(inputs[at] < 0, ACTIVATION_LEAK, 1);
        break;
    case ACTIVATION_SIGMOID:
        FOR_EACH (at, count)
            results[at] = smooth_sigmoid(inputs[at]);
        break;
    case ACTIVATION_TANH:
        FOR_EACH (at, count)
            results[at] = smooth_tanh(inputs[at]);
        break;
    case ACTIVATION_GELU:
        FOR_EACH (at, count)
            results[at] = inputs[at] * smooth_normal_below(inputs[at]);
        break;
    case ACTIVATION_ELU:
        FOR_EACH (at, count)
            results[at] =
                smooth_choose(inputs[at] < 0, smooth_exp(-fabsf(inputs[at])) - 1, inputs[at]);
        break;
    }
}
KERNEL(void, activation_apply,
       (activation kind, float *results, const float *inputs, int64_t count),
       (kind, results, inputs, count))

INLINE void activation_chain_body(activation kind, float *slopes, const float *known,
                                  int64_t count) {
    switch (kind) {
    case ACTIVATION_NONE:
        break;
    case ACTIVATION_RELU:
        FOR_EACH (at, count)
            slopes[at] = smooth_choose(known[at] > 0, slopes[at], 0);
        break;
    case ACTIVATION_LEAKY_RELU:
        FOR_EACH (at, count)
            slopes[at] *= smooth_choose(known[at] > 0, 1, ACTIVATION_LEAK);
        break;
    case ACTIVATION_SIGMOID:
        FOR_EACH (at, count)
            slopes[at] *= known[at] * (1 - known[at]);
        break;
    case ACTIVATION_TANH:
        FOR_EACH (at, count)
            slopes[at] *= 1 - known[at] * known[at];
        break;
    case ACTIVATION_GELU:
        FOR_EACH (at, count) {
            float x = known[at];
            slopes[at] *= smooth_normal_below(x) + x * NORMAL_PEAK * smooth_exp(-0.5F * x * x);
        }
        break;
    case ACTIVATION_ELU:
        FOR_EACH (at, count)
            slopes[at] *= smooth_choose(known[at] > 0, 1, known[at] + 1);
        break;
    }
}
KERNEL(void, activation_chain, (activation kind, float *slopes, const float *known, int64_t count),
       (kind, slopes, known, count))

INLINE double activation_softplus_sum_body(const float *inputs, int64_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t at = 0; at < count; at++)
        sum += smooth_softplus(inputs[at]);
    return sum;
}
KERNEL(double, activation_softplus_sum, (const float *inputs, int64_t count), (inputs, count))

INLINE float activation_softmax_body(float *results, const float *inputs, int32_t count) {
    float most = inputs[0];
#pragma omp simd reduction(max : most)
    for (int32_t at = 0; at < count; at++)
        most = inputs[at] > most ? inputs[at] : most;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int32_t at = 0; at < count; at++) {
        results[at] = smooth_exp(inputs[at] - most);
        sum += results[at];
    }
    float scale = 1 / sum;
    FOR_EACH (at, count)
        results[at] *= scale;
    return most + logf(sum);
}
KERNEL(float, activation_softmax, (float *results, const float *inputs, int32_t count),
       (results, inputs, count))

// NOLINTEND(bugprone-branch-clone)
