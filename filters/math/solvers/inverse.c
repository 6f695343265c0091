/* The symmetric sweep operator, a block of pivots at a time. With the pivot block A_kk = L L',
 *
 *     Y = A_*k L'^-1, taking -I for A_kk;    clear row and column k of A;    A -= Y Y'
 *
 * and after the last block A is minus the inverse. That is the size^3 operations of Cholesky and
 * its inverse, but nearly all of them in large products of one shape, which run near the peak. */

#include "filters/math/solvers/inverse.h"

#include "pipes/arena.h"

#include <cblas.h>
#include <lapack.h>
#include <string.h>
#include <sys/param.h>

enum { LINE = 16, PIVOTS = 12 * LINE, SQUARE = 4 * LINE };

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

/* Moves the pivots' columns to the panel, leaving zeros. Above the diagonal they lie as rows. */
static void take_panel(sweep *self) {
    int64_t count = self->count;
    size_t bytes = (size_t)count * sizeof(float);
    float *pivot_rows = self->values + self->first * self->size;
#pragma omp parallel
    {
#pragma omp for nowait
        for (int64_t left = 0; left < self->first; left += LINE)
            for (int64_t pivot = 0; pivot < count; pivot++)
                for (int64_t at = left; at < left + LINE; at++)
                    self->panel[at * count + pivot] = pivot_rows[pivot * self->size + at];
#pragma omp for
        for (int64_t row = self->first + count; row < self->size; row++) {
            memcpy(self->panel + row * count, self->values + row * self->size + self->first, bytes);
            memset(self->values + row * self->size + self->first, 0, bytes);
        }
#pragma omp for
        for (int64_t pivot = 0; pivot < count; pivot++) {
            float *identity = memset(self->panel + (self->first + pivot) * count, 0, bytes);
            identity[pivot] = -1;
            memset(pivot_rows + pivot * self->size, 0, (self->first + pivot + 1) * sizeof(float));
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
        .root = NEW(scratch, float, PIVOTS *PIVOTS),
        .panel = NEW(scratch, float, (int64_t)size *PIVOTS),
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
