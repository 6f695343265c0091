#include "filters/math/gather.h"

#include "filters/math/strips.h"

#include <omp.h>
#include <sys/param.h>

enum {
    PICKED = 256,            /* entries sifted at a time */
    WORK_PER_TASK = 1 << 13, /* entries and rows */
    UNCACHED_FROM =
        1 << 21, /* numbers in a result that would only crowd `dense` out of the cache */
};

INLINE void sum_row(sum_terms row, const matrix *dense, sums_writing how, float *sums) {
    /* The usual case, spelled out so that its loop tests nothing and multiplies no index. */
    if (dense->width == WIDEST_STRIP && row.weights && row.count + TERMS_AHEAD <= row.readable) {
        row.readable = INT64_MAX;
        strip_sum(row, dense->values, WIDEST_STRIP, WIDEST_STRIP, how, sums);
        return;
    }
    if (dense->width == 1 && row.weights && how == SUMS_WRITE) {
        row.readable = 0;
        strip_sum(row, dense->values, 1, 1, SUMS_WRITE, sums);
        return;
    }
    strips_sum(row, dense->values, dense->width, dense->width, how, sums);
}

/* Picks the entries that have a place, with no branch that depends on which they are. */
INLINE sum_terms sift(sum_terms row, const int32_t *places, int32_t *indices, float *weights) {
    int64_t count = 0;
    for (int64_t at = 0; at < row.count; at++) {
        int32_t place = places[row.indices[at]];
        indices[count] = place;
        weights[count] = row.weights ? row.weights[at] : 1;
        count += place >= 0;
    }
    return (sum_terms){indices, weights, count, count};
}

/* Listed rows do not follow each other in memory, so each is asked for while the last is summed. */
INLINE void prefetch_start(const gathering *self, int32_t row) {
    const int32_t *indices = self->left->indices + self->left->starts[row];
    for (int32_t at = 0; at < MIN(sparse_length(self->left, row), TERMS_AHEAD); at++)
        vector_prefetch(matrix_row(self->dense, indices[at]),
                        MIN(self->dense->width, WIDEST_STRIP));
}

INLINE void sum_rows_body(const gathering *self, int32_t first, int32_t end, sums_writing how,
                          float *sums) {
    const sparse left = *self->left;
    const matrix dense = *self->dense;
    int32_t indices[PICKED];
    float weights[PICKED];
    for (int32_t at = first; at < end; at++, sums += dense.width) {
        int32_t row = self->rows ? self->rows[at] : at;
        int64_t start = left.starts[row];
        int64_t stop = left.starts[row + 1];
        if (self->rows && !self->places && at + 1 < end)
            prefetch_start(self, self->rows[at + 1]);
        sums_writing now = how == SUMS_WRITE_PAST_CACHE && self->places && stop - start > PICKED
                               ? SUMS_WRITE
                               : how;
        do {
            sum_terms some = {left.indices + start, left.values ? left.values + start : NULL,
                              self->places ? MIN(stop - start, PICKED) : stop - start,
                              (self->rows ? stop : sparse_entries(&left)) - start};
            start += some.count;
            sum_row(self->places ? sift(some, self->places, indices, weights) : some, &dense, now,
                    sums);
            now = SUMS_ADD;
        } while (start < stop);
    }
#ifdef __x86_64__
    if (how == SUMS_WRITE_PAST_CACHE)
        _mm_sfence();
#endif
}
KERNEL(void, sum_rows,
       (const gathering *self, int32_t first, int32_t end, sums_writing how, float *sums),
       (self, first, end, how, sums))

void gather_rows(const gathering *self, int32_t first, int32_t count, float *sums) {
    sum_rows(self, first, first + count, self->add ? SUMS_ADD : SUMS_WRITE, sums);
}

static sums_writing writing_for(const gathering *self, const matrix *result) {
    enum { LINE = 64 };
    bool whole_lines =
        (uintptr_t)result->values % LINE == 0 && result->width * sizeof(float) % LINE == 0;
    bool large = (int64_t)result->rows * result->width >= UNCACHED_FROM;
    return self->add ? SUMS_ADD : large && whole_lines ? SUMS_WRITE_PAST_CACHE : SUMS_WRITE;
}

/* Rows differ widely in length, so threads take them a few at a time. */
void gather_band(const gathering *self, matrix *result, int32_t first, int32_t end, int threads) {
    int64_t work = sparse_entries(self->left) + self->left->rows;
    int64_t step = MAX(1, WORK_PER_TASK * (int64_t)self->left->rows / MAX(work, 1));
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (end - first > 2 * step)
    for (int64_t row = first; row < end; row += step)
        sum_rows(self, (int32_t)row, (int32_t)MIN(row + step, end), writing_for(self, result),
                 matrix_row(result, row));
}

void gather_all(const gathering *self, matrix *result, int threads) {
    gather_band(self, result, 0, result->rows, threads);
}

void sparse_times_dense(const sparse *left, const matrix *dense, matrix *result) {
    gather_all(&(gathering){.left = left, .dense = dense}, result, omp_get_max_threads());
}
