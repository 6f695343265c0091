/* Rows of numbers with gaps, made fit for a network: each input less its mean, over its deviation.
 * A missing value becomes 0, and each input that had gaps gets a further column that marks them. */
#pragma once

#include "pipes/parts.h"

/* No result is further from 0, so that one outlier cannot swamp a step. */
#define FURTHEST_STANDARD 20.0F

typedef struct {
    int32_t inputs;
    float *means;   /* [inputs] */
    float *factors; /* [inputs]: 1 / deviation, or 0 for a constant */
    int32_t marks;
    int32_t *marked; /* [marks]: inputs */
} standard_scale;

static inline int32_t standard_width(const standard_scale *self) {
    return self->inputs + self->marks;
}

/* values: [count, inputs] */
standard_scale standard_fit(arena *memory, const float *values, int32_t count, int32_t inputs);
/* Takes the listed rows of `values`, or the first if `rows` is NULL.
 * results: [count, standard_width] */
void standard_apply(const standard_scale *self, const float *values, const int64_t *rows,
                    int32_t count, float *results);

/* Stores copies. */
void standard_put(parts *tree, const standard_scale *self);
status standard_get(const parts *tree, int32_t inputs, standard_scale *found);
