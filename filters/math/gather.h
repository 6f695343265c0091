/* A sparse matrix times a tall dense one: each row of the result is a weighted sum of rows.
 *
 * A row's sum runs in the order of its entries, so threads change no bit. */
#pragma once

#include "filters/math/matrix.h"
#include "filters/math/sparse.h"

/* result = base + left dense */
typedef struct {
    const sparse *left;
    const matrix *dense; /* [left->columns, width], and not the result */
    const matrix *base;  /* [left->rows, width]; it may be the result, or NULL for zeros */
    /* [left->rows]: the rows to find, leaving the others as they are; NULL for all */
    const bool *wanted;
    /* [left->columns]: the rows of `dense` to read, as if the others were zeros; NULL for all */
    const bool *present;
} gathering;

/* Finds the rows first .. first + count) on the calling thread. sums: [count, width] */
void gather_rows(const gathering *self, int32_t first, int32_t count, float *sums);
/* Finds every row, with threads. result: [left->rows, width] */
void gather_all(const gathering *self, matrix *result);

/* result = left dense, with threads. */
static inline void sparse_times_dense(const sparse *left, const matrix *dense, matrix *result) {
    gather_all(&(gathering){.left = left, .dense = dense}, result);
}
