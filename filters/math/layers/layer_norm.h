/* Layer normalisation of many rows in one call, which narrow rows need to be quick. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t rows;
    int32_t width;
    const float *gain; /* [width] */
    float *standard;   /* [rows, width]: z = (x - the row's mean) / its deviation */
    float *scales;     /* [rows]: 1 / deviation */
} layer_norm;

/* Fills `standard` and `scales`. results = gain z + bias, and may be `standard`. */
void layer_norm_apply(const layer_norm *self, const float *values, const float *bias, float epsilon,
                      float *results);
/* From the gradient of the results, gives that of the values, or adds it. `slopes` is overwritten.
 */
void layer_norm_slopes(const layer_norm *self, float *slopes, float *out, bool add);
