/* One gradient step over a run of weights, in one pass. */
#pragma once

#include <stdint.h>

typedef struct {
    float scale;  /* of the gradient */
    float shrink; /* of the weights, before the step */
    float rate;
    float momentum;        /* the first moment's decay */
    float square_momentum; /* the second's */
    float square_scale;    /* undoes the second moment's lean towards its start at 0 */
} descent;

/* Adam if there are `squares`, else SGD: with momentum if there are `means`. All: [count] */
void descent_step(const descent *rule, float *weights, float *means, float *squares,
                  const float *gradient, int64_t count);
