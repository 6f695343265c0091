#include "filters/math/products.h"

#include "filters/math/vector.h"

/* sums[indices] += weight * values, for a few entries of one row. Their columns differ, so every
 * load can precede every store; that helps where the processor may not guess so.
 * Unless `fresh` is NULL, it lists there the columns whose sum was 0, and gives the list's end. */
INLINE int32_t *scatter_few(const int32_t *indices, const float *values, int count, float weight,
                            float *sums, int32_t *fresh) {
    int32_t columns[LANES];
    float before[LANES];
    float added[LANES];
#pragma GCC unroll 8
    for (int at = 0; at < count; at++) {
        columns[at] = indices[at];
        before[at] = sums[columns[at]];
        added[at] = values ? weight * values[at] : weight;
    }
    __asm__ volatile("" ::: "memory"); /* keeps the compiler from weaving the loops together */
#pragma GCC unroll 8
    for (int at = 0; at < count; at++)
        sums[columns[at]] = before[at] + added[at];
#pragma GCC unroll 8
    for (int at = 0; fresh && at < count; at++) {
        *fresh = columns[at];
        fresh += !(before[at] != 0);
    }
    return fresh;
}

/* The same for the entries first .. end) of `self`. */
INLINE int32_t *scatter(const sparse *self, int64_t first, int64_t end, float weight, float *sums,
                        int32_t *fresh) {
    const int32_t *indices = self->indices;
    const float *values = self->values;
    int64_t at = first;
    for (; end - at >= LANES; at += LANES)
        fresh = values ? scatter_few(indices + at, values + at, LANES, weight, sums, fresh)
                       : scatter_few(indices + at, NULL, LANES, weight, sums, fresh);
    for (; at < end; at++)
        fresh = scatter_few(indices + at, values ? values + at : NULL, 1, weight, sums, fresh);
    return fresh;
}

void sparse_add_row(const sparse *self, int32_t row, int32_t count, float weight, float *sums) {
    scatter(self, self->starts[row], self->starts[row] + count, weight, sums, NULL);
}

row_multiplier row_multiplier_new(arena *memory, const sparse *left, const sparse *right) {
    return (row_multiplier){left, right, NEW(memory, float, right->columns),
                            NEW(memory, int32_t, (int64_t)right->columns + 1)};
}

int64_t sparse_product_work(const sparse *left, int32_t row, const sparse *right) {
    int64_t work = 0;
    FOR_ENTRIES (at, left, row)
        work += sparse_length(right, left->indices[at]);
    return work;
}

/* For a row that reaches most columns: add first, and look for them afterwards. */
static int32_t run_crowded(row_multiplier *self, int32_t row) {
    const sparse *right = self->right;
    FOR_ENTRIES (at, self->left, row) {
        int32_t inner = self->left->indices[at];
        sparse_add_row(right, inner, sparse_length(right, inner), sparse_value(self->left, at),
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
    FOR_ENTRIES (at, &result, 0)
        result.values[at] = product.sums[product.columns[at]];
    return result;
}

int32_t row_multiplier_run(row_multiplier *self, int32_t row) {
    const sparse right = *self->right;
    if (sparse_product_work(self->left, row, &right) >= right.columns)
        return run_crowded(self, row);
    int32_t *fresh = self->columns;
    FOR_ENTRIES (at, self->left, row) {
        int32_t inner = self->left->indices[at];
        if (at + 1 < at_end) {
            int64_t next = right.starts[self->left->indices[at + 1]];
            __builtin_prefetch(right.indices + next);
            __builtin_prefetch(right.values ? right.values + next : NULL);
        }
        fresh = scatter(&right, right.starts[inner], right.starts[inner + 1],
                        sparse_value(self->left, at), self->sums, fresh);
    }
    return (int32_t)(fresh - self->columns);
}

INLINE void add_whole_strips(const sparse *left, int32_t row, const float *dense, int64_t stride,
                             float *sums) {
    lanes totals[STRIP / LANES] = {0};
    FOR_ENTRIES (at, left, row) {
        const float *strip = dense + left->indices[at] * stride;
        float weight = sparse_value(left, at);
#pragma GCC unroll 8
        for (int64_t part = 0; part < STRIP / LANES; part++)
            totals[part] += weight * LANES_AT(strip + part * LANES);
    }
#pragma GCC unroll 8
    for (int64_t part = 0; part < STRIP / LANES; part++)
        LANES_AT(sums + part * LANES) = totals[part];
}

INLINE void sparse_row_times_strip_body(const sparse *left, int32_t row, const float *dense,
                                        int64_t stride, int32_t width, float *sums) {
    if (width == STRIP) {
        add_whole_strips(left, row, dense, stride, sums);
        return;
    }
    memset(sums, 0, (size_t)width * sizeof(float));
    FOR_ENTRIES (at, left, row) {
        const float *strip = dense + left->indices[at] * stride;
        float weight = sparse_value(left, at);
#pragma omp simd
        for (int32_t column = 0; column < width; column++)
            sums[column] += weight * strip[column];
    }
}

KERNEL(void, sparse_row_times_strip,
       (const sparse *left, int32_t row, const float *dense, int64_t stride, int32_t width,
        float *sums),
       (left, row, dense, stride, width, sums))
