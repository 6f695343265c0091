/* Attention's softmax over rows of scores, with dropout, and its gradient. */
#pragma once

#include "filters/math/floats.h"

enum { CHANCES_STEP = 16 };

/* Every array is [rows, step]. What lies beyond `length` in a row may be overwritten. */
typedef struct {
    int32_t rows;
    int32_t length; /* at least 1 */
    int32_t step;   /* a multiple of CHANCES_STEP */
    float scale;    /* of the scores, above 0 */
} chances;

/* Turns each row into softmax(scale * row). */
void chances_find(const chances *self, float *scores);
/* Turns the gradient of the chances after dropout, `kept`, into that of the scores. */
void chances_chain(const chances *self, const float *found, const float *kept, float *slopes);
