#include "filters/math/gather.h"

#include "filters/math/vector.h"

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
                      const float *start, float *sums) {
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
    if (start)
#pragma omp simd
        for (int column = 0; column < width; column++)
            totals[column] += start[column];
#pragma omp simd
    for (int column = 0; column < width; column++)
        sums[column] = totals[column];
}

/* Takes strips of this width from column `at` on, and gives the first column left over. */
INLINE int32_t sum_strips(const terms *row, const matrix *dense, int32_t at, const int width,
                          const float *start, float *sums) {
    for (; dense->width - at >= width; at += width)
        sum_strip(row, dense->values + at, dense->width, width, start ? start + at : NULL,
                  sums + at);
    return at;
}

INLINE void sum_terms_body(const terms *row, const matrix *dense, const float *start, float *sums) {
    int32_t at = sum_strips(row, dense, 0, WIDEST, start, sums);
    at = sum_strips(row, dense, at, WIDEST / 2, start, sums);
    at = sum_strips(row, dense, at, WIDEST / 4, start, sums);
    at = sum_strips(row, dense, at, LANES, start, sums);
    if (at < dense->width)
        sum_strip(row, dense->values + at, dense->width, (dense->width - at) % LANES,
                  start ? start + at : NULL, sums + at);
}
KERNEL(void, sum_terms, (const terms *row, const matrix *dense, const float *start, float *sums),
       (row, dense, start, sums))

/* Sifts the entries first, so that no branch depends on which are present. */
static void sum_present(const gathering *self, const terms *row, const float *start, float *sums) {
    int32_t indices[PICKED];
    float weights[PICKED];
    int64_t at = 0;
    do {
        int64_t count = 0;
        for (int64_t end = MIN(row->count, at + PICKED); at < end; at++) {
            indices[count] = row->indices[at];
            weights[count] = row->weights ? row->weights[at] : 1;
            count += self->present[row->indices[at]];
        }
        sum_terms(&(terms){indices, weights, count, count}, self->dense, start, sums);
        start = sums;
    } while (at < row->count);
}

void gather_rows(const gathering *self, int32_t first, int32_t count, float *sums) {
    const sparse *left = self->left;
    for (int32_t row = first; row < first + count; row++, sums += self->dense->width) {
        if (self->wanted && !self->wanted[row])
            continue;
        int64_t at = left->starts[row];
        terms entries = {left->indices + at, left->values ? left->values + at : NULL,
                         sparse_length(left, row),
                         (self->wanted ? left->starts[row + 1] : sparse_entries(left)) - at};
        const float *start = self->base ? matrix_row(self->base, row) : NULL;
        if (self->present)
            sum_present(self, &entries, start, sums);
        else
            sum_terms(&entries, self->dense, start, sums);
    }
}

/* The first row before which lies this much work, a unit for each entry and each row. */
static int32_t row_after(const sparse *self, int64_t work) {
    int32_t low = 0;
    for (int32_t high = self->rows; low < high;) {
        int32_t middle = low + (high - low) / 2;
        if (self->starts[middle] + middle < work)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void gather_all(const gathering *self, matrix *result) {
    int64_t work = sparse_entries(self->left) + self->left->rows;
#pragma omp parallel for schedule(dynamic) if (work > 2 * (int64_t)WORK_PER_TASK)
    for (int64_t done = 0; done < work; done += WORK_PER_TASK) {
        int32_t first = row_after(self->left, done);
        gather_rows(self, first, row_after(self->left, done + WORK_PER_TASK) - first,
                    matrix_row(result, first));
    }
}
