/* Vectors of one width, held densely or sparsely. All values are finite. */
#pragma once

#include "filters/math/dealing.h"
#include "filters/math/matrix.h"
#include "filters/math/sparse.h"

typedef struct {
    int32_t rows;
    int32_t width;
    bool is_sparse;
    matrix dense;  /* [rows, width], unless `is_sparse` */
    sparse sparse; /* [rows, width], if so */
    team holders;  /* if there are several, these are the rows that were dealt to this one */
} points;

/* Neither copies. */
static inline points points_of_matrix(matrix values) {
    return (points){.rows = values.rows, .width = values.width, .dense = values};
}

static inline points points_of_sparse(sparse values) {
    return (points){values.rows, values.columns, .is_sparse = true, .sparse = values};
}

/* What a row holds. Without `indices`, value i is that of column i. */
typedef struct {
    int32_t count;
    const int32_t *indices;
    const float *values; /* NULL for ones */
} point;

static inline point points_row(const points *self, int32_t row) {
    if (!self->is_sparse)
        return (point){self->width, NULL, matrix_row(&self->dense, row)};
    const sparse *held = &self->sparse;
    int64_t start = held->starts[row];
    return (point){sparse_length(held, row), held->indices + start,
                   held->values ? held->values + start : NULL};
}

static inline int32_t point_column(point self, int32_t at) {
    return self.indices ? self.indices[at] : at;
}

static inline float point_value(point self, int32_t at) {
    return self.values ? self.values[at] : 1;
}

/* Writes out one row in full. values: [width] */
void points_copy_row(const points *self, int32_t row, float *values);
/* How many different rows the holders have, counting no further than `enough`. */
int32_t points_distinct(const points *self, int32_t enough);
/* The same for equal rows, however they are held. */
uint64_t points_hash(const points *self, int32_t row);
/* A row's squared length. */
double points_square(const points *self, int32_t row);
/* sums += weight * the row. sums: [width] */
void points_add_row(const points *self, int32_t row, double weight, double *sums);
/* The squared distance from a row to `place` [width], whose squared length is `square`. It keeps
 * its digits however far both are from the origin. */
double points_distance(const points *self, int32_t row, const float *place, double square);
/* Starts to bring a row into the cache. */
void points_prefetch(const points *self, int32_t row);
