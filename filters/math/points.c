#include "filters/math/points.h"

#include "filters/math/random.h"
#include "filters/math/vector.h"

#include <math.h>

/* What a row holds. Without `indices`, value i is that of column i. */
typedef struct {
    int32_t count;
    const int32_t *indices;
    const float *values; /* NULL for ones */
} cells;

INLINE cells cells_of(const points *self, int32_t row) {
    if (!self->is_sparse)
        return (cells){self->width, NULL, matrix_row(&self->dense, row)};
    const sparse *held = &self->sparse;
    int64_t start = held->starts[row];
    return (cells){sparse_length(held, row), held->indices + start,
                   held->values ? held->values + start : NULL};
}

INLINE int32_t column_at(cells self, int32_t at) {
    return self.indices ? self.indices[at] : at;
}

INLINE float value_at(cells self, int32_t at) {
    return self.values ? self.values[at] : 1;
}

/* A sparse row may hold zeros too, and they must not tell it from one that leaves them out. */
static int32_t next_filled(cells self, int32_t at) {
    while (at < self.count && value_at(self, at) == 0)
        at++;
    return at;
}

void points_copy_row(const points *self, int32_t row, float *values) {
    cells held = cells_of(self, row);
    memset(values, 0, (size_t)self->width * sizeof(float));
    for (int32_t at = 0; at < held.count; at++)
        values[column_at(held, at)] = value_at(held, at);
}

bool points_equal(const points *self, int32_t row, int32_t other) {
    cells left = cells_of(self, row);
    cells right = cells_of(self, other);
    for (int32_t here = 0, there = 0;; here++, there++) {
        here = next_filled(left, here);
        there = next_filled(right, there);
        if (here == left.count || there == right.count)
            return here == left.count && there == right.count;
        if (column_at(left, here) != column_at(right, there) ||
            value_at(left, here) != value_at(right, there))
            return false;
    }
}

static uint64_t hash_of(cells self) {
    uint64_t hash = 0;
    for (int32_t at = next_filled(self, 0); at < self.count; at = next_filled(self, at + 1)) {
        float value = value_at(self, at);
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        hash = random_hash(hash, (uint64_t)column_at(self, at) << 32 | bits);
    }
    return hash;
}

int32_t points_distinct(const points *self, int32_t enough) {
    SCRATCH(scratch);
    dictionary *hashes = dictionary_new(scratch, "");
    for (int32_t row = 0; row < self->rows && hashes->count < enough; row++) {
        uint64_t hash = hash_of(cells_of(self, row));
        dictionary_add(hashes, (span){(const char *)&hash, sizeof hash});
    }
    return hashes->count;
}

double points_square(const points *self, int32_t row) {
    cells held = cells_of(self, row);
    if (!held.values)
        return held.count;
    double length = vector_norm(held.values, held.count);
    return length * length;
}

INLINE void points_add_row_body(const points *self, int32_t row, double weight, double *sums) {
    cells held = cells_of(self, row);
    if (self->is_sparse)
        for (int32_t at = 0; at < held.count; at++)
            sums[held.indices[at]] += weight * value_at(held, at);
    else
        for (int32_t at = 0; at < held.count; at++)
            sums[at] += weight * held.values[at];
}
KERNEL(void, points_add_row, (const points *self, int32_t row, double weight, double *sums),
       (self, row, weight, sums))

INLINE double dense_distance(const float *left, const float *right, int32_t width) {
    lanes sums = {0};
    int32_t at = 0;
    for (; at + LANES <= width; at += LANES) {
        lanes gaps = LANES_AT(left + at) - LANES_AT(right + at);
        sums += gaps * gaps;
    }
    float sum = lanes_total(&sums);
    for (; at < width; at++)
        sum += (left[at] - right[at]) * (left[at] - right[at]);
    if (sum > 1e-30F && sum < INFINITY)
        return sum;
    double wide = 0; /* the squares are beyond a float's range */
    for (at = 0; at < width; at++)
        wide += ((double)left[at] - right[at]) * ((double)left[at] - right[at]);
    return wide;
}

/* Doubles hold the products of floats exactly, so the cancellation here costs a float no digit. */
INLINE double sparse_distance(cells row, const float *place, double square) {
    double sum = 0;
    for (int32_t at = 0; at < row.count; at++) {
        double value = value_at(row, at);
        sum += value * (value - 2.0 * place[row.indices[at]]);
    }
    return sum + square > 0 ? sum + square : 0;
}

INLINE double points_distance_body(const points *self, int32_t row, const float *place,
                                   double square) {
    return self->is_sparse ? sparse_distance(cells_of(self, row), place, square)
                           : dense_distance(matrix_row(&self->dense, row), place, self->width);
}
KERNEL(double, points_distance,
       (const points *self, int32_t row, const float *place, double square),
       (self, row, place, square))

void points_prefetch(const points *self, int32_t row) {
    enum { MOST = 256 }; /* by then the processor has seen the pattern */
    cells held = cells_of(self, row);
    int32_t count = held.count < MOST ? held.count : MOST;
    if (held.values)
        vector_prefetch(held.values, count);
    if (held.indices)
        vector_prefetch((const float *)held.indices, count);
}
