/* The symmetric sweep operator, a block of pivots at a time. With the pivot block A_kk = L L',
 *
 *     Y = A_*k L'^-1, taking -I for A_kk;    clear row and column k of A;    A -= Y Y'
 *
 * and after the last block A is minus the inverse. That is the size^3 operations of Cholesky and
 * its inverse, but nearly all of them in large products of one shape, which run near the peak. */

#include "filters/math/inverse.h"

#include "pipes/arena.h"

#include <cblas.h>
#include <lapack.h>
#include <string.h>
#include <sys/param.h>

enum { PIVOTS = 192, SQUARE = 64 };

typedef struct {
    float *values; /* [size, size] */
    int64_t size;
    int first; /* of the pivots in hand */
    int count;
    float *root;  /* [count, count]: L^-1 */
    float *panel; /* [size, count]: Y */
} sweep;

static bool invert_root(sweep *self) {
    for (int64_t row = 0; row < self->count; row++)
        memcpy(self->root + row * self->count,
               self->values + (self->first + row) * self->size + self->first,
               (size_t)(row + 1) * sizeof(float));
    int trouble = 0;
    /* LAPACK reads by column, so our lower triangle is its upper one. */
    LAPACK_spotrf("U", &self->count, self->root, &self->count, &trouble);
    if (trouble == 0)
        LAPACK_strtri("U", "N", &self->count, self->root, &self->count, &trouble);
    return trouble == 0;
}

/* Moves the pivots' columns to the panel, leaving zeros. */
static void take_panel(sweep *self) {
#pragma omp parallel for
    for (int64_t row = 0; row < self->size; row++) {
        for (int at = 0; at < self->count; at++) {
            int64_t pivot = self->first + at;
            float *value = &self->values[MAX(row, pivot) * self->size + MIN(row, pivot)];
            bool inside = row >= self->first && row < self->first + self->count;
            self->panel[row * self->count + at] = inside ? -(float)(row == pivot) : *value;
            if (!inside || pivot <= row)
                *value = 0;
        }
    }
}

static void negate_and_mirror(float *values, int64_t size) {
#pragma omp parallel for schedule(dynamic)
    for (int64_t top = 0; top < size; top += SQUARE) {
        for (int64_t left = 0; left <= top; left += SQUARE) {
            for (int64_t row = top; row < MIN(top + SQUARE, size); row++) {
                for (int64_t column = left; column < MIN(left + SQUARE, row + 1); column++) {
                    float value = -values[row * size + column];
                    values[row * size + column] = value;
                    values[column * size + row] = value;
                }
            }
        }
    }
}

bool symmetric_invert(float *values, int32_t size) {
    SCRATCH(scratch);
    sweep self = {
        .values = values,
        .size = size,
        .root = NEW(scratch, float, PIVOTS * PIVOTS),
        .panel = NEW(scratch, float, (int64_t)size * PIVOTS),
    };
    for (; self.first < size; self.first += PIVOTS) {
        self.count = MIN(PIVOTS, size - self.first);
        if (!invert_root(&self))
            return false;
        take_panel(&self);
        cblas_strmm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, size,
                    self.count, 1, self.root, self.count, self.panel, self.count);
        cblas_ssyrk(CblasRowMajor, CblasLower, CblasNoTrans, size, self.count, -1, self.panel,
                    self.count, 1, values, size);
    }
    negate_and_mirror(values, size);
    return true;
}

double symmetric_invert_bytes(int32_t size) {
    return (double)sizeof(float) * PIVOTS * (size + PIVOTS);
}
