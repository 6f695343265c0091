/* A matrix product in 8-bit integers, on one thread.
 *
 * Each row on the left and each column on the right has a scale of its own. A few huge entries,
 * which BERT's rows have, would leave no digits for the rest. So both sides are first turned by one
 * Hadamard matrix, 64 entries at a time, which spreads them out and leaves the product as it is.
 * A row of the result is the same bits whatever the other rows. */
#pragma once

#include "pipes/arena.h"

enum { QUANTIZED_DEEPEST = 1 << 14 };

typedef struct quantized quantized;

/* values: [depth, width] */
quantized *quantized_new(arena *memory, const float *values, int32_t depth, int32_t width);

/* out = left right + bias. left: [rows, depth]; bias: [width] or NULL; out: [rows, width] */
void quantized_multiply(const float *left, int32_t rows, const quantized *right, const float *bias,
                        float *out);
