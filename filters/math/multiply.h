/* The dense matrix product of the neural networks, on one thread. Unlike BLAS, it is quick for
 * small shapes, and a row of the result is the same bits whatever the other rows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Entry (r, c) is values[r * row_step + c * column_step]. */
typedef struct {
    const float *values;
    int64_t row_step;
    int64_t column_step;
} strided;

/* A matrix whose rows are `step` apart, and its transpose. */
static inline strided strided_rows(const float *values, int64_t step) {
    return (strided){values, step, 1};
}

static inline strided strided_columns(const float *values, int64_t step) {
    return (strided){values, 1, step};
}

typedef struct {
    int32_t rows;
    int32_t depth;
    int32_t width;
    strided left;      /* [rows, depth] */
    strided right;     /* [depth, width] */
    float *out;        /* [rows, width] */
    int64_t out_step;  /* between its rows; 0 means `width` */
    const float *bias; /* [width], added to each row; or NULL */
    bool add;          /* to what `out` holds, in place of a bias */
    /* [rows]: the rows of `left` to take, or NULL for the first */
    const int32_t *listed;
    /* Rounds both sides to bfloat16 if the processor multiplies those; sums stay float32. Then no
     * rows are listed, and each side has a step of 1. */
    bool halves;
} multiplication;

/* out = left right */
void multiply(multiplication job);
