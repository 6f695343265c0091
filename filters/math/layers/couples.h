/* Attention within sequences of two tokens. A softmax over two scores is the sigmoid of their
 * difference, so for token x of the couple (a, b), in each head:
 *
 *     weight_x = sigmoid(query_x . (key_a - key_b) / sqrt(size))
 *     result_x = value_b + weight_x (value_a - value_b) */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t count;
    int32_t heads;
    int32_t size;        /* of a head */
    const float *tokens; /* [count, 2, 3, heads, size]: each token's query, key and value */
    float *weights;      /* [count, heads, 2]: written going forward, and read going back */
} couples;

/* results: [count, 2, heads, size] */
void couples_attend(const couples *self, float *results);
/* From the gradient of the results, writes that of the tokens. */
void couples_slopes(const couples *self, const float *slopes, float *out);
