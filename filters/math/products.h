/* Products with a sparse matrix on the left. */
#pragma once

#include "filters/math/sparse.h"

/* sums += weight * (the first `count` entries of a row). sums: [self->columns] */
void sparse_add_row(const sparse *self, int32_t row, int32_t count, float weight, float *sums);

/* sums = weights self, skipping the rows whose weight is 0. A column's sum has the bits that the
 * products with a dense matrix, here and in gather.h, give for that row of the transpose.
 * weights: [self->rows]; sums: [self->columns] */
void sparse_blend_rows(const sparse *self, const float *weights, float *sums);

/* One row times a vector. dense: [self->columns] */
float sparse_row_dot(const sparse *self, int32_t row, const float *dense);

/* How many multiplications one row of  left right  takes. */
int64_t sparse_product_work(const sparse *left, int32_t row, const sparse *right);
/* That row, as a matrix of its own. It takes time for every column of `right`. */
sparse sparse_row_product(arena *memory, const sparse *left, int32_t row, const sparse *right);

/* Finds the rows of a product of two sparse matrices, one at a time, on one thread. */
typedef struct {
    const sparse *left;
    const sparse *right;
    float *sums;                 /* [right->columns], zeros between calls */
    int32_t *columns;            /* [right->columns] */
    const uint32_t *const *bits; /* NULL, or sparse_long_rows_as_bits of `right` */
} row_multiplier;

/* [rows]: each long row of a matrix of ones as a bit per column, which is quicker to add with
 * vector instructions and gives the same sums. NULL for the other rows. */
const uint32_t *const *sparse_long_rows_as_bits(arena *memory, const sparse *self);

row_multiplier row_multiplier_new(arena *memory, const sparse *left, const sparse *right);
/* Leaves the row in `sums`, and gives how many of `columns` now list where it may not be 0, in any
 * order and perhaps repeatedly. The caller puts each sum back to 0 as it reads it. */
int32_t row_multiplier_run(row_multiplier *self, int32_t row);
/* The same, without listing columns. */
void row_multiplier_add(row_multiplier *self, int32_t row);

enum { STRIP = 64 };
/* sums = (row `row` of left) dense, for `width` columns of a matrix whose rows are `stride` apart.
 * width: at most STRIP, and fastest at that */
void sparse_row_times_strip(const sparse *left, int32_t row, const float *dense, int64_t stride,
                            int32_t width, float *sums);
/* The same bits for all the columns of dense [left->columns, width], which it reads along its rows.
 * sums: [width] */
void sparse_row_times_dense(const sparse *left, int32_t row, const float *dense, int32_t width,
                            float *sums);

/* A matrix cut by its columns into matrices that add up to it. Multiplied one after another, each
 * needs only a part of the other factor, which stays in the cache. */
typedef struct {
    int32_t count;
    sparse *each; /* [count] */
} panels;

/* `whole` has at least one row. */
panels panels_of(arena *memory, const sparse *whole);
/* sums = (the rows first .. first + count) of left) dense.
 * dense: [columns, STRIP]; sums: [count, STRIP] */
void panels_times_strip(const panels *left, int32_t first, int32_t count, const float *dense,
                        float *sums);
