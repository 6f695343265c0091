/* The functions between a network's layers. A number's result does not depend on where it lies. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ACTIVATION_LEAK 0.2F

typedef enum {
    ACTIVATION_NONE,
    ACTIVATION_RELU,
    ACTIVATION_LEAKY_RELU, /* with a slope of ACTIVATION_LEAK below 0 */
    ACTIVATION_SIGMOID,
    ACTIVATION_TANH,
    ACTIVATION_GELU, /* x Phi(x), not the approximation by tanh */
    ACTIVATION_ELU,  /* e^x - 1 below 0 */
} activation;

/* `results` may be `inputs`. */
void activation_apply(activation kind, float *results, const float *inputs, int64_t count);
/* Multiplies each slope by the derivative. `known` is the results, but for GELU the inputs. */
void activation_chain(activation kind, float *slopes, const float *known, int64_t count);

/* The sum of log(1 + e^x). */
double activation_softplus_sum(const float *inputs, int64_t count);
/* Gives log(sum of e^x). `results` may be `inputs`, of which there is at least one. */
float activation_softmax(float *results, const float *inputs, int32_t count);
