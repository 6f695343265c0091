/* Vectors of one width, held densely or sparsely. All values are finite. */
#pragma once

#include "filters/math/matrix.h"
#include "filters/math/sparse.h"

typedef struct {
    int32_t rows;
    int32_t width;
    bool is_sparse;
    matrix dense;  /* [rows, width], unless `is_sparse` */
    sparse sparse; /* [rows, width], if so */
} points;

/* Neither copies. */
static inline points points_of_matrix(matrix values) {
    return (points){.rows = values.rows, .width = values.width, .dense = values};
}

static inline points points_of_sparse(sparse values) {
    return (points){values.rows, values.columns, .is_sparse = true, .sparse = values};
}

/* Writes out one row in full. values: [width] */
void points_copy_row(const points *self, int32_t row, float *values);
/* How many different rows there are, counting no further than `enough`. */
int32_t points_distinct(const points *self, int32_t enough);
bool points_equal(const points *self, int32_t row, int32_t other);
/* A row's squared length. */
double points_square(const points *self, int32_t row);
/* sums += weight * the row. sums: [width] */
void points_add_row(const points *self, int32_t row, double weight, double *sums);
/* The squared distance from a row to `place` [width], whose squared length is `square`. It keeps
 * its digits however far both are from the origin. */
double points_distance(const points *self, int32_t row, const float *place, double square);
/* Starts to bring a row into the cache. */
void points_prefetch(const points *self, int32_t row);
