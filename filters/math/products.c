#include "filters/math/products.h"

#include "filters/math/strips.h"

#include <sys/param.h>

enum { WORD_BITS = 32 };

/* sums[indices] += weight * values, for a few entries of one row. Their columns differ, so every
 * load can precede every store; that helps where the processor may not guess so. */
INLINE void scatter(const int32_t *indices, const float *values, int count, float weight,
                    float *sums) {
    int64_t columns[LANES];
    float after[LANES];
#pragma GCC unroll 8
    for (int at = 0; at < count; at++) {
        columns[at] = indices[at];
        after[at] = sums[columns[at]] + (values ? weight * values[at] : weight);
    }
#pragma GCC unroll 8
    for (int at = 0; at < count; at++)
        sums[columns[at]] = after[at];
}

void sparse_add_row(const sparse *self, int32_t row, int32_t count, float weight, float *sums) {
    const int32_t *indices = self->indices + self->starts[row];
    const float *values = self->values ? self->values + self->starts[row] : NULL;
    int32_t at = 0;
    for (; values && count - at >= LANES; at += LANES)
        scatter(indices + at, values + at, LANES, weight, sums);
    for (; count - at >= LANES; at += LANES)
        scatter(indices + at, NULL, LANES, weight, sums);
    for (; at < count; at++)
        scatter(indices + at, values ? values + at : NULL, 1, weight, sums);
}

INLINE void sparse_blend_rows_body(const sparse *self, const float *weights, float *sums) {
    memset(sums, 0, (size_t)self->columns * sizeof(float));
    for (int32_t row = 0; row < self->rows; row++) {
        float weight = weights[row];
        if (weight != 0)
            FOR_ENTRIES (at, self, row)
                sums[self->indices[at]] += sparse_value(self, at) * weight;
    }
}

KERNEL(void, sparse_blend_rows, (const sparse *self, const float *weights, float *sums),
       (self, weights, sums))

float sparse_row_dot(const sparse *self, int32_t row, const float *dense) {
    float sum = 0;
    FOR_ENTRIES (at, self, row)
        sum += sparse_value(self, at) * dense[self->indices[at]];
    return sum;
}

row_multiplier row_multiplier_new(arena *memory, const sparse *left, const sparse *right) {
    return (row_multiplier){left, right, NEW(memory, float, (int64_t)right->columns + WORD_BITS),
                            NEW(memory, int32_t, right->columns)};
}

int64_t sparse_product_work(const sparse *left, int32_t row, const sparse *right) {
    int64_t work = 0;
    FOR_ENTRIES (at, left, row)
        work += sparse_length(right, left->indices[at]);
    return work;
}

static int64_t whole_words(int32_t columns) {
    return ((int64_t)columns + WORD_BITS - 1) / WORD_BITS;
}

const uint32_t *const *sparse_long_rows_as_bits(arena *memory, const sparse *self) {
    int64_t words = whole_words(self->columns);
    const uint32_t **rows = NEW(memory, const uint32_t *, self->rows);
    for (int32_t row = 0; row < self->rows && !self->values; row++) {
        if (sparse_length(self, row) <= WORD_BITS + 2 * words)
            continue;
        uint32_t *bits = NEW(memory, uint32_t, words);
        FOR_ENTRIES (at, self, row)
            bits[self->indices[at] / WORD_BITS] |= 1U << self->indices[at] % WORD_BITS;
        rows[row] = bits;
    }
    return rows;
}

INLINE void add_where_set_body(const uint32_t *bits, int64_t words, float weight, float *sums) {
    for (int64_t word = 0; word < words; word++, sums += WORD_BITS) {
        uint32_t set = bits[word];
#pragma omp simd
        for (int at = 0; at < WORD_BITS; at++)
            sums[at] += weight * (float)(int32_t)(set >> at & 1);
    }
}

KERNEL(void, add_where_set, (const uint32_t *bits, int64_t words, float weight, float *sums),
       (bits, words, weight, sums))

void row_multiplier_add(row_multiplier *self, int32_t row) {
    const sparse *right = self->right;
    FOR_ENTRIES (at, self->left, row) {
        int32_t inner = self->left->indices[at];
        float weight = sparse_value(self->left, at);
        if (self->bits && self->bits[inner])
            add_where_set(self->bits[inner], whole_words(right->columns), weight, self->sums);
        else
            sparse_add_row(right, inner, sparse_length(right, inner), weight, self->sums);
    }
}

/* For a row that reaches most columns: add first, and look for them afterwards. */
static int32_t run_crowded(row_multiplier *self, int32_t row) {
    row_multiplier_add(self, row);
    int32_t count = 0;
    for (int32_t column = 0, width = self->right->columns; column < width; column++) {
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

/* The processor would not notice a short row in time to fetch it unasked. */
INLINE void prefetch_row(const sparse *self, int32_t row) {
    enum { LINE = 16, SHORT = 8 * LINE };
    int64_t end = MIN(self->starts[row + 1], self->starts[row] + SHORT);
    for (int64_t at = self->starts[row]; at < end; at += LINE) {
        __builtin_prefetch(self->indices + at);
        if (self->values)
            __builtin_prefetch(self->values + at);
    }
}

int32_t row_multiplier_run(row_multiplier *self, int32_t row) {
    enum { AHEAD = 2 };
    const sparse right = *self->right;
    if (sparse_product_work(self->left, row, &right) >= right.columns)
        return run_crowded(self, row);
    int32_t count = 0;
    FOR_ENTRIES (at, self->left, row) {
        int32_t inner = self->left->indices[at];
        int32_t length = sparse_length(&right, inner);
        if (at + AHEAD < at_end)
            prefetch_row(&right, self->left->indices[at + AHEAD]);
        sparse_add_row(&right, inner, length, sparse_value(self->left, at), self->sums);
        memcpy(self->columns + count, right.indices + right.starts[inner],
               length * sizeof(int32_t));
        count += length;
    }
    return count;
}

INLINE sum_terms terms_of(const sparse *left, int64_t first, int64_t end) {
    return (sum_terms){left->indices + first, left->values ? left->values + first : NULL,
                       end - first};
}

INLINE void sparse_row_times_strip_body(const sparse *left, int32_t row, const float *dense,
                                        int64_t stride, int32_t width, float *sums) {
    strips_sum(terms_of(left, left->starts[row], left->starts[row + 1]), dense, stride, width,
               SUMS_WRITE, sums);
}

KERNEL(void, sparse_row_times_strip,
       (const sparse *left, int32_t row, const float *dense, int64_t stride, int32_t width,
        float *sums),
       (left, row, dense, stride, width, sums))

INLINE void sparse_row_times_dense_body(const sparse *left, int32_t row, const float *dense,
                                        int32_t width, float *sums) {
    enum { STREAMS = 8 }; /* rows that the processor can fetch ahead along at once */
    int64_t end = left->starts[row + 1];
    memset(sums, 0, (size_t)width * sizeof(float));
    for (int64_t at = left->starts[row]; at < end; at += STREAMS)
        strips_sum(terms_of(left, at, MIN(at + STREAMS, end)), dense, width, width, SUMS_CONTINUE,
                   sums);
}

KERNEL(void, sparse_row_times_dense,
       (const sparse *left, int32_t row, const float *dense, int32_t width, float *sums),
       (left, row, dense, width, sums))

panels panels_of(arena *memory, const sparse *whole) {
    /* A shorter run of entries would not repay the loading and storing of its sums. */
    enum { NARROWEST = 256, ENTRIES_PER_RUN = 20 };
    int64_t entries = sparse_entries(whole);
    int64_t most = MIN(whole->columns / NARROWEST, entries / ENTRIES_PER_RUN / whole->rows);
    int32_t count = (int32_t)MAX(1, most);
    panels self = {count, NEW(memory, sparse, count)};
    SCRATCH(scratch);
    int64_t *next = arena_copy(scratch, whole->starts, (size_t)whole->rows * sizeof *next);
    int32_t *indices = NEW(memory, int32_t, entries);
    float *values = whole->values ? NEW(memory, float, entries) : NULL;
    for (int32_t panel = 0; panel < count; panel++) {
        int64_t end = (int64_t)whole->columns * (panel + 1) / count;
        int64_t *starts = NEW(memory, int64_t, (int64_t)whole->rows + 1);
        int64_t filled = 0;
        for (int32_t row = 0; row < whole->rows; row++) {
            int64_t at = next[row];
            for (; at < whole->starts[row + 1] && whole->indices[at] < end; at++, filled++) {
                indices[filled] = whole->indices[at];
                if (values)
                    values[filled] = whole->values[at];
            }
            next[row] = at;
            starts[row + 1] = filled;
        }
        self.each[panel] = (sparse){whole->rows, whole->columns, starts, indices, values};
        indices += filled;
        values = values ? values + filled : NULL;
    }
    return self;
}

INLINE void panels_times_strip_body(const panels *left, int32_t first, int32_t count,
                                    const float *dense, float *sums) {
    for (const sparse *panel = left->each; panel < left->each + left->count; panel++)
        for (int64_t at = 0; at < count; at++) {
            sum_terms row =
                terms_of(panel, panel->starts[first + at], panel->starts[first + at + 1]);
            if (panel == left->each)
                strip_sum(row, dense, STRIP, STRIP, SUMS_WRITE, sums + at * STRIP);
            else
                strip_sum(row, dense, STRIP, STRIP, SUMS_CONTINUE, sums + at * STRIP);
        }
}

KERNEL(void, panels_times_strip,
       (const panels *left, int32_t first, int32_t count, const float *dense, float *sums),
       (left, first, count, dense, sums))
