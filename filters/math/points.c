#include "filters/math/points.h"

#include "filters/math/random.h"
#include "filters/math/vector.h"

#include <math.h>

/* A sparse row may hold zeros too, and they must not tell it from one that leaves them out. */
static int32_t next_filled(point self, int32_t at) {
    while (at < self.count && point_value(self, at) == 0)
        at++;
    return at;
}

void points_copy_row(const points *self, int32_t row, float *values) {
    point held = points_row(self, row);
    memset(values, 0, (size_t)self->width * sizeof(float));
    for (int32_t at = 0; at < held.count; at++)
        values[point_column(held, at)] = point_value(held, at);
}

uint64_t points_hash(const points *self, int32_t row) {
    point held = points_row(self, row);
    uint64_t hash = 0;
    for (int32_t at = next_filled(held, 0); at < held.count; at = next_filled(held, at + 1)) {
        float value = point_value(held, at);
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        hash = random_hash(hash, (uint64_t)point_column(held, at) << 32 | bits);
    }
    return hash;
}

int32_t points_distinct(const points *self, int32_t enough) {
    SCRATCH(scratch);
    dictionary *hashes = dictionary_new(scratch, "");
    for (int32_t row = 0; row < self->rows && hashes->count < enough; row++) {
        uint64_t hash = points_hash(self, row);
        dictionary_add(hashes, (span){(const char *)&hash, sizeof hash});
    }
    size_t size = sizeof(uint64_t);
    team_items all =
        team_gather(self->holders, scratch, EVERY_RANK, hashes->bytes, hashes->count, size);
    for (int32_t at = 0; at < all.count && hashes->count < enough; at++)
        dictionary_add(hashes, (span){(const char *)all.items + at * size, size});
    return hashes->count;
}

double points_square(const points *self, int32_t row) {
    point held = points_row(self, row);
    if (!held.values)
        return held.count;
    double length = vector_norm(held.values, held.count);
    return length * length;
}

INLINE void points_add_row_body(const points *self, int32_t row, double weight, double *sums) {
    point held = points_row(self, row);
    if (self->is_sparse)
        for (int32_t at = 0; at < held.count; at++)
            sums[held.indices[at]] += weight * point_value(held, at);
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
INLINE double sparse_distance(point row, const float *place, double square) {
    double sum = 0;
    for (int32_t at = 0; at < row.count; at++) {
        double value = point_value(row, at);
        sum += value * (value - 2.0 * place[row.indices[at]]);
    }
    return sum + square > 0 ? sum + square : 0;
}

INLINE double points_distance_body(const points *self, int32_t row, const float *place,
                                   double square) {
    return self->is_sparse ? sparse_distance(points_row(self, row), place, square)
                           : dense_distance(matrix_row(&self->dense, row), place, self->width);
}
KERNEL(double, points_distance,
       (const points *self, int32_t row, const float *place, double square),
       (self, row, place, square))

void points_prefetch(const points *self, int32_t row) {
    enum { MOST = 256 }; /* by then the processor has seen the pattern */
    point held = points_row(self, row);
    int32_t count = held.count < MOST ? held.count : MOST;
    if (held.values)
        vector_prefetch(held.values, count);
    if (held.indices)
        vector_prefetch((const float *)held.indices, count);
}
