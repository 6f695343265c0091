#include "filters/math/products.h"

#include "filters/math/vector.h"

/* sums += weight * (the entries first .. end) of `self`) */
INLINE void scatter(const sparse *self, int64_t first, int64_t end, float weight,
                    float *restrict sums) {
    const int32_t *indices = self->indices;
    const float *values = self->values;
    if (values) {
#pragma GCC unroll 4
        for (int64_t at = first; at < end; at++)
            sums[indices[at]] += weight * values[at];
    } else {
#pragma GCC unroll 4
        for (int64_t at = first; at < end; at++)
            sums[indices[at]] += weight;
    }
}

row_multiplier row_multiplier_new(arena *memory, const sparse *left, const sparse *right) {
    return (row_multiplier){left, right, NEW(memory, float, right->columns),
                            NEW(memory, int32_t, (int64_t)right->columns + 1)};
}

int64_t sparse_product_work(const sparse *left, int32_t row, const sparse *right) {
    int64_t work = 0;
    FOR_ENTRIES(at, left, row)
        work += sparse_length(right, left->indices[at]);
    return work;
}

/* For a row that reaches most columns: add first, and look for them afterwards. */
static int32_t run_crowded(row_multiplier *self, int32_t row) {
    const sparse *right = self->right;
    FOR_ENTRIES(at, self->left, row) {
        int32_t inner = self->left->indices[at];
        scatter(right, right->starts[inner], right->starts[inner + 1], sparse_value(self->left, at),
                self->sums);
    }
    int32_t count = 0;
    for (int32_t column = 0, width = right->columns; column < width; column++) {
        self->columns[count] = column;
        count += self->sums[column] != 0;
    }
    return count;
}

sparse sparse_row_product(arena *memory, const sparse *left, int32_t row, const sparse *right) {
    row_multiplier product = row_multiplier_new(memory, left, right);
    sparse result = {1, right->columns, NEW(memory, int64_t, 2), product.columns, product.sums};
    result.starts[1] = run_crowded(&product, row);
    FOR_ENTRIES(at, &result, 0)
        result.values[at] = product.sums[product.columns[at]];
    return result;
}

int32_t row_multiplier_run(row_multiplier *self, int32_t row) {
    const sparse right = *self->right;
    if (sparse_product_work(self->left, row, &right) >= right.columns)
        return run_crowded(self, row);
    float *restrict sums = self->sums;
    int32_t *restrict columns = self->columns;
    int32_t count = 0;
    FOR_ENTRIES(at, self->left, row) {
        float weight = sparse_value(self->left, at);
        if (at + 1 < at_end) {
            int64_t next = right.starts[self->left->indices[at + 1]];
            __builtin_prefetch(right.indices + next);
            __builtin_prefetch(right.values ? right.values + next : NULL);
        }
        FOR_ENTRIES(entry, &right, self->left->indices[at]) {
            int32_t column = right.indices[entry];
            columns[count] = column;
            count += sums[column] == 0;
            sums[column] += weight * sparse_value(&right, entry);
        }
    }
    return count;
}

void sparse_gram(const sparse *self, const sparse *transposed, float *gram) {
#pragma omp parallel for schedule(dynamic, 16)
    for (int32_t row = 0; row < self->rows; row++) {
        FOR_ENTRIES(at, self, row) {
            int32_t inner = self->indices[at];
            scatter(transposed, transposed->starts[inner], sparse_find(transposed, inner, row) + 1,
                    sparse_value(self, at), gram + (int64_t)row * self->rows);
        }
    }
}

INLINE void add_strips(const sparse *left, int32_t row, const float *dense, int64_t stride,
                       int32_t width, float *restrict sums) {
    float totals[STRIP] = {0};
    FOR_ENTRIES(at, left, row) {
        const float *strip = dense + left->indices[at] * stride;
        float weight = sparse_value(left, at);
#pragma omp simd
        for (int32_t column = 0; column < width; column++)
            totals[column] += weight * strip[column];
    }
    memcpy(sums, totals, (size_t)width * sizeof(float));
}

INLINE void sparse_row_times_strip_body(const sparse *left, int32_t row, const float *dense,
                                        int64_t stride, int32_t width, float *sums) {
    /* With a constant width, the totals stay in registers. */
    if (width == STRIP)
        add_strips(left, row, dense, stride, STRIP, sums);
    else
        add_strips(left, row, dense, stride, width, sums);
}

KERNEL(void, sparse_row_times_strip,
       (const sparse *left, int32_t row, const float *dense, int64_t stride, int32_t width,
        float *sums),
       (left, row, dense, stride, width, sums))
