#include "filters/math/gather.h"

#include "filters/math/vector.h"

#include <omp.h>
#include <sys/param.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum {
    WIDEST = 64,             /* columns summed at a time: as many as stay in registers */
    AHEAD = 32,              /* entries between asking for a row and reading it */
    PICKED = 256,            /* entries sifted at a time */
    WORK_PER_TASK = 1 << 13, /* entries and rows */
    UNCACHED_FROM =
        1 << 21, /* numbers in a result that would only crowd `dense` out of the cache */
};

typedef enum { WRITE, ADD, WRITE_PAST_CACHE } writing;

/* Some entries of a row. */
typedef struct {
    const int32_t *indices;
    const float *weights; /* or NULL for ones */
    int64_t count;
    int64_t readable; /* indices, counting those of the rows that follow */
} terms;

INLINE void put_strip(float *sums, const float *totals, const int width, writing how) {
#ifdef __x86_64__
    if (how == WRITE_PAST_CACHE) {
        for (int column = 0; column < width; column += 4)
            _mm_stream_ps(sums + column, _mm_loadu_ps(totals + column));
        return;
    }
#endif
    if (how == ADD) {
#pragma omp simd
        for (int column = 0; column < width; column++)
            sums[column] += totals[column];
        return;
    }
#pragma omp simd
    for (int column = 0; column < width; column++)
        sums[column] = totals[column];
}

INLINE void sum_strip(terms row, const float *dense, int64_t stride, const int width, writing how,
                      float *sums) {
    float totals[WIDEST];
#pragma omp simd
    for (int column = 0; column < width; column++)
        totals[column] = 0;
    for (int64_t at = 0; at < row.count; at++) {
        if (at + AHEAD < row.readable)
            vector_prefetch(dense + row.indices[at + AHEAD] * stride, width);
        const float *strip = dense + row.indices[at] * stride;
        float weight = row.weights ? row.weights[at] : 1;
#pragma omp simd
        for (int column = 0; column < width; column++)
            totals[column] += weight * strip[column];
    }
    put_strip(sums, totals, width, how);
}

/* Takes strips of this width from column `at` on, and gives the first column left over. */
INLINE int32_t sum_strips(terms row, const matrix *dense, int32_t at, const int width, writing how,
                          float *sums) {
    for (; dense->width - at >= width; at += width)
        sum_strip(row, dense->values + at, dense->width, width, how, sums + at);
    return at;
}

INLINE void sum_terms(terms row, const matrix *dense, writing how, float *sums) {
    /* The usual case, spelled out so that its loop tests nothing and multiplies no index. */
    if (dense->width == WIDEST && row.weights && row.count + AHEAD <= row.readable) {
        row.readable = INT64_MAX;
        sum_strip(row, dense->values, WIDEST, WIDEST, how, sums);
        return;
    }
    int32_t at = sum_strips(row, dense, 0, WIDEST, how, sums);
    at = sum_strips(row, dense, at, WIDEST / 2, how, sums);
    at = sum_strips(row, dense, at, WIDEST / 4, how, sums);
    at = sum_strips(row, dense, at, LANES, how, sums);
    if (at < dense->width)
        sum_strip(row, dense->values + at, dense->width, (dense->width - at) % LANES, how,
                  sums + at);
}

/* Picks the entries that have a place, with no branch that depends on which they are. */
INLINE terms sift(terms row, const int32_t *places, int32_t *indices, float *weights) {
    int64_t count = 0;
    for (int64_t at = 0; at < row.count; at++) {
        int32_t place = places[row.indices[at]];
        indices[count] = place;
        weights[count] = row.weights ? row.weights[at] : 1;
        count += place >= 0;
    }
    return (terms){indices, weights, count, count};
}

/* Listed rows do not follow each other in memory, so each is asked for while the last is summed. */
INLINE void prefetch_start(const gathering *self, int32_t row) {
    const int32_t *indices = self->left->indices + self->left->starts[row];
    for (int32_t at = 0; at < MIN(sparse_length(self->left, row), AHEAD); at++)
        vector_prefetch(matrix_row(self->dense, indices[at]), MIN(self->dense->width, WIDEST));
}

INLINE void sum_rows_body(const gathering *self, int32_t first, int32_t end, writing how,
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
        writing now =
            how == WRITE_PAST_CACHE && self->places && stop - start > PICKED ? WRITE : how;
        do {
            terms some = {left.indices + start, left.values ? left.values + start : NULL,
                          self->places ? MIN(stop - start, PICKED) : stop - start,
                          (self->rows ? stop : sparse_entries(&left)) - start};
            start += some.count;
            sum_terms(self->places ? sift(some, self->places, indices, weights) : some, &dense, now,
                      sums);
            now = ADD;
        } while (start < stop);
    }
#ifdef __x86_64__
    if (how == WRITE_PAST_CACHE)
        _mm_sfence();
#endif
}
KERNEL(void, sum_rows,
       (const gathering *self, int32_t first, int32_t end, writing how, float *sums),
       (self, first, end, how, sums))

void gather_rows(const gathering *self, int32_t first, int32_t count, float *sums) {
    sum_rows(self, first, first + count, self->add ? ADD : WRITE, sums);
}

static writing writing_for(const gathering *self, const matrix *result) {
    enum { LINE = 64 };
    bool whole_lines =
        (uintptr_t)result->values % LINE == 0 && result->width * sizeof(float) % LINE == 0;
    bool large = (int64_t)result->rows * result->width >= UNCACHED_FROM;
    return self->add ? ADD : large && whole_lines ? WRITE_PAST_CACHE : WRITE;
}

/* Rows differ widely in length, so threads take them a few at a time. */
void gather_all(const gathering *self, matrix *result, int threads) {
    int64_t work = sparse_entries(self->left) + self->left->rows;
    int64_t step = MAX(1, WORK_PER_TASK * (int64_t)self->left->rows / MAX(work, 1));
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (result->rows > 2 * step)
    for (int64_t first = 0; first < result->rows; first += step)
        sum_rows(self, (int32_t)first, (int32_t)MIN(first + step, result->rows),
                 writing_for(self, result), matrix_row(result, first));
}

void sparse_times_dense(const sparse *left, const matrix *dense, matrix *result) {
    gather_all(&(gathering){.left = left, .dense = dense}, result, omp_get_max_threads());
}
