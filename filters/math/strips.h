/* A sparse row times a dense matrix, for use inside a kernel. Columns are summed a strip at a time,
 * in registers. Each sum runs in the order of the entries, however the columns are cut. */
#pragma once

#include "filters/math/smooth.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum {
    WIDEST_STRIP = 64, /* as many columns as stay in registers */
    TERMS_AHEAD = 32,  /* entries between asking for a row and reading it */
};

typedef enum {
    SUMS_WRITE,
    SUMS_WRITE_PAST_CACHE, /* of whole lines; the caller ends with a fence */
    SUMS_ADD,              /* the finished sum, to what is there */
    SUMS_CONTINUE,         /* each term in turn, to what is there */
} sums_writing;

/* Some entries of a row. */
typedef struct {
    const int32_t *indices;
    const float *weights; /* or NULL for ones */
    int64_t count;
    int64_t readable; /* indices whose rows may be asked for ahead, counting those that follow */
    int64_t gap;      /* numbers between one weight and the next */
} sum_terms;

INLINE void strip_put(float *sums, const float *totals, const int width, sums_writing how) {
#ifdef __x86_64__
    if (how == SUMS_WRITE_PAST_CACHE) {
        for (int column = 0; column < width; column += 4)
            _mm_stream_ps(sums + column, _mm_loadu_ps(totals + column));
        return;
    }
#endif
    if (how == SUMS_ADD) {
        FOR_EACH (column, width)
            sums[column] += totals[column];
        return;
    }
    FOR_EACH (column, width)
        sums[column] = totals[column];
}

/* For at most WIDEST_STRIP columns of a matrix whose rows are `stride` apart. */
INLINE void strip_sum(sum_terms row, const float *dense, int64_t stride, const int width,
                      sums_writing how, float *sums) {
    float totals[WIDEST_STRIP];
    FOR_EACH (column, width)
        totals[column] = how == SUMS_CONTINUE ? sums[column] : 0;
    for (int64_t at = 0; at < row.count; at++) {
        if (row.readable && at + TERMS_AHEAD < row.readable)
            vector_prefetch(dense + row.indices[at + TERMS_AHEAD] * stride, width);
        const float *strip = dense + row.indices[at] * stride;
        float weight = row.weights ? row.weights[at * (1 + row.gap)] : 1;
        /* Or GCC would join two entries' turns into one loop, and leave that scalar. */
        __asm__ volatile("" : "+r"(strip));
        FOR_EACH (column, width)
            totals[column] += weight * strip[column];
    }
    strip_put(sums, totals, width, how);
}

/* For any number of columns. */
INLINE void strips_sum(sum_terms row, const float *dense, int64_t stride, int64_t width,
                       sums_writing how, float *sums) {
    int64_t at = 0;
    for (; width - at >= WIDEST_STRIP; at += WIDEST_STRIP)
        strip_sum(row, dense + at, stride, WIDEST_STRIP, how, sums + at);
    if (width - at >= WIDEST_STRIP / 2) {
        strip_sum(row, dense + at, stride, WIDEST_STRIP / 2, how, sums + at);
        at += WIDEST_STRIP / 2;
    }
    if (width - at >= WIDEST_STRIP / 4) {
        strip_sum(row, dense + at, stride, WIDEST_STRIP / 4, how, sums + at);
        at += WIDEST_STRIP / 4;
    }
    if (width - at >= LANES) {
        strip_sum(row, dense + at, stride, LANES, how, sums + at);
        at += LANES;
    }
    if (at < width)
        strip_sum(row, dense + at, stride, (int)((width - at) % LANES), how, sums + at);
}
