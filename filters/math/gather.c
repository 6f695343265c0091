#include "filters/math/gather.h"

#include "filters/math/vector.h"

#include <omp.h>
#include <sys/param.h>

enum {
    WIDEST = 64,            /* columns summed at a time: as many as stay in registers */
    AHEAD = 24,             /* entries between asking for a row and reading it */
    PICKED = 256,           /* entries sifted at a time */
    WORK_PER_TASK = 1 << 12 /* entries and rows */
};

/* Some entries of a row. */
typedef struct {
    const int32_t *indices;
    const float *weights; /* or NULL for ones */
    int64_t count;
    int64_t readable; /* indices, counting those of the rows that follow */
} terms;

INLINE void sum_strip(const terms *row, const float *dense, int64_t stride, const int width,
                      bool add, float *sums) {
    float totals[WIDEST];
#pragma omp simd
    for (int column = 0; column < width; column++)
        totals[column] = 0;
    for (int64_t at = 0; at < row->count; at++) {
        if (at + AHEAD < row->readable)
            vector_prefetch(dense + row->indices[at + AHEAD] * stride, width);
        const float *strip = dense + row->indices[at] * stride;
        float weight = row->weights ? row->weights[at] : 1;
#pragma omp simd
        for (int column = 0; column < width; column++)
            totals[column] += weight * strip[column];
    }
    if (add)
#pragma omp simd
        for (int column = 0; column < width; column++)
            totals[column] += sums[column];
#pragma omp simd
    for (int column = 0; column < width; column++)
        sums[column] = totals[column];
}

/* Takes strips of this width from column `at` on, and gives the first column left over. */
INLINE int32_t sum_strips(const terms *row, const matrix *dense, int32_t at, const int width,
                          bool add, float *sums) {
    for (; dense->width - at >= width; at += width)
        sum_strip(row, dense->values + at, dense->width, width, add, sums + at);
    return at;
}

INLINE void sum_terms_body(const terms *row, const matrix *dense, bool add, float *sums) {
    int32_t at = sum_strips(row, dense, 0, WIDEST, add, sums);
    at = sum_strips(row, dense, at, WIDEST / 2, add, sums);
    at = sum_strips(row, dense, at, WIDEST / 4, add, sums);
    at = sum_strips(row, dense, at, LANES, add, sums);
    if (at < dense->width)
        sum_strip(row, dense->values + at, dense->width, (dense->width - at) % LANES, add,
                  sums + at);
}
KERNEL(void, sum_terms, (const terms *row, const matrix *dense, bool add, float *sums),
       (row, dense, add, sums))

/* Sifts the entries first, so that no branch depends on which have a place. */
static void sum_placed(const gathering *self, const terms *row, float *sums) {
    int32_t indices[PICKED];
    float weights[PICKED];
    int64_t at = 0;
    do {
        bool add = self->add || at > 0;
        int64_t count = 0;
        for (int64_t end = MIN(row->count, at + PICKED); at < end; at++) {
            int32_t place = self->places[row->indices[at]];
            indices[count] = place;
            weights[count] = row->weights ? row->weights[at] : 1;
            count += place >= 0;
        }
        sum_terms(&(terms){indices, weights, count, count}, self->dense, add, sums);
    } while (at < row->count);
}

/* Listed rows do not follow each other in memory, so each is asked for while the last is summed. */
static void prefetch_start(const gathering *self, int32_t row) {
    const int32_t *indices = self->left->indices + self->left->starts[row];
    for (int32_t at = 0; at < MIN(sparse_length(self->left, row), AHEAD); at++)
        vector_prefetch(matrix_row(self->dense, indices[at]), MIN(self->dense->width, WIDEST));
}

void gather_rows(const gathering *self, int32_t first, int32_t count, float *sums) {
    const sparse *left = self->left;
    for (int32_t at = first; at < first + count; at++, sums += self->dense->width) {
        int32_t row = self->rows ? self->rows[at] : at;
        int64_t start = left->starts[row];
        terms entries = {left->indices + start, left->values ? left->values + start : NULL,
                         sparse_length(left, row),
                         left->starts[self->rows ? row + 1 : left->rows] - start};
        if (self->places) {
            sum_placed(self, &entries, sums);
            continue;
        }
        if (self->rows && at + 1 < first + count)
            prefetch_start(self, self->rows[at + 1]);
        sum_terms(&entries, self->dense, self->add, sums);
    }
}

/* Rows differ widely in length, so threads take them a few at a time. */
void gather_all(const gathering *self, matrix *result, int threads) {
    int64_t work = sparse_entries(self->left) + self->left->rows;
    int64_t step = MAX(1, WORK_PER_TASK * (int64_t)self->left->rows / MAX(work, 1));
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (result->rows > 2 * step)
    for (int64_t first = 0; first < result->rows; first += step)
        gather_rows(self, (int32_t)first, (int32_t)MIN(step, result->rows - first),
                    matrix_row(result, first));
}

void sparse_times_dense(const sparse *left, const matrix *dense, matrix *result) {
    gather_all(&(gathering){.left = left, .dense = dense}, result, omp_get_max_threads());
}
