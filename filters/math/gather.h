/* A sparse matrix times a tall dense one: each row of the result is a weighted sum of rows.
 *
 * A row's sum runs in the order of its entries, so threads change no bit. */
#pragma once

#include "filters/math/matrix.h"
#include "filters/math/sparse.h"

typedef struct {
    const sparse *left;
    const matrix *dense; /* [left->columns, width] unless there are `places`; not the result */
    /* [the result's rows]: the rows of `left` to take; NULL for all, in order */
    const int32_t *rows;
    /* [left->columns]: the row of `dense` that each column stands for, or -1 for zeros; or NULL */
    const int32_t *places;
    bool add; /* to what the result holds */
} gathering;

/* Finds the rows first .. first + count) on the calling thread. sums: [count, width] */
void gather_rows(const gathering *self, int32_t first, int32_t count, float *sums);
/* Finds every row of the result, on up to this many threads. */
void gather_all(const gathering *self, matrix *result, int threads);
/* The same for only its rows first .. end). */
void gather_band(const gathering *self, matrix *result, int32_t first, int32_t end, int threads);

/* result = left dense, with threads. */
void sparse_times_dense(const sparse *left, const matrix *dense, matrix *result);
