/* Sparse matrices, stored by row. */
#pragma once

#include "pipes/parts.h"

typedef struct {
    int32_t rows;
    int32_t columns;
    int64_t *starts;  /* [rows + 1]: row r is entries starts[r] .. starts[r + 1]); starts[0] is 0 */
    int32_t *indices; /* [entries]: columns, strictly ascending within a row */
    float *values;    /* [entries], or NULL when every value is 1 */
} sparse;

static inline int64_t sparse_entries(const sparse *self) {
    return self->starts[self->rows];
}

static inline int32_t sparse_length(const sparse *self, int32_t row) {
    return (int32_t)(self->starts[row + 1] - self->starts[row]);
}

static inline float sparse_value(const sparse *self, int64_t entry) {
    return self->values ? self->values[entry] : 1.0F;
}

/* `FOR_ENTRIES(at, matrix, row) sum += sparse_value(matrix, at) * x[matrix->indices[at]];` */
#define FOR_ENTRIES(at, matrix, row)                                                               \
    for (int64_t at = (matrix)->starts[row], at##_end = (matrix)->starts[(row) + 1];               \
         (at) < at##_end; (at)++)

/* How many of some ascending indices are below `wanted`. It takes no unpredictable branch. */
static inline int32_t sorted_below(const int32_t *indices, int32_t count, int32_t wanted) {
    if (count == 0)
        return 0;
    int32_t first = 0;
    for (; count > 1; count -= count / 2)
        first += indices[first + count / 2] < wanted ? count / 2 : 0;
    return first + (indices[first] < wanted);
}

/* Where `wanted` stands among them, or -1. */
static inline int32_t sorted_position(const int32_t *indices, int32_t count, int32_t wanted) {
    int32_t position = sorted_below(indices, count, wanted);
    return position < count && indices[position] == wanted ? position : -1;
}

/* The entry at (row, column), or -1. */
static inline int64_t sparse_find(const sparse *self, int32_t row, int32_t wanted) {
    int64_t start = self->starts[row];
    int32_t position = sorted_position(self->indices + start, sparse_length(self, row), wanted);
    return position < 0 ? -1 : start + position;
}

/* All zeros, with room for `entries` that the caller fills in. */
sparse sparse_new(arena *memory, int32_t rows, int32_t columns, int64_t entries, bool valued);
void sparse_free(sparse *self);
/* A 1 at each (row_of[i], column_of[i]). Cells may repeat; a negative number skips the cell. */
sparse sparse_from_cells(arena *memory, int32_t rows, int32_t columns, const int32_t *row_of,
                         const int32_t *column_of, int64_t count);
/* [count, columns]: row r has a 1 in column listed[r], or in column r if `listed` is NULL. */
sparse sparse_of_singles(arena *memory, const int32_t *listed, int32_t count, int32_t columns);
sparse sparse_transpose(arena *memory, const sparse *self);
/* The listed rows, copied in that order; a negative one gives an empty row. */
sparse sparse_take(arena *memory, const sparse *self, const int32_t *rows, int32_t count);
/* The rows first .. first + count), sharing their entries with `self`. */
sparse sparse_slice(arena *memory, const sparse *self, int32_t first, int32_t count);
/* One matrix under the other. Both have values, or neither. */
sparse sparse_stack(arena *memory, const sparse *upper, const sparse *lower);

/* Each entry times of_row [rows] and of_column [columns]. Shares all but the values with `self`. */
sparse sparse_scaled(arena *memory, const sparse *self, const float *of_row,
                     const float *of_column);
/* Scales each row to length 1, in place, unless it is all zeros. The matrix has values. */
void sparse_normalize(sparse *self);
/* Scales each row, in place, so that it adds up to 1. All values are above 0. Uses threads. */
void sparse_to_shares(sparse *self);
double sparse_row_sum(const sparse *self, int32_t row);
/* [columns]: how many entries each has. */
int32_t *sparse_column_lengths(arena *memory, const sparse *self);

/* Stores the branch `name` with starts, indices and any values, without copying. */
void sparse_put(parts *tree, const char *name, const sparse *self);
/* Whether starts [rows + 1], read from any file, go from 0 to `entries` and never fall. */
bool sparse_starts_are_sound(const int64_t *starts, int32_t rows, int64_t entries);
/* Refuses anything but a well-formed matrix of this shape. */
status sparse_get(const parts *tree, const char *name, int32_t rows, int32_t columns,
                  sparse *found);
