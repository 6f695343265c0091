#include "filters/math/matrix.h"

#include "filters/math/floats.h"
#include "filters/math/vector.h"

#include <cblas.h>
#include <lapack.h>
#include <math.h>
#include <omp.h>
#include <string.h>
#include <sys/param.h>

enum {
    SLICES = 8,       /* of a Gram matrix's sum; fixed, so that threads do not change the order */
    BLOCK_ROWS = 128, /* rotated at a time */
};

matrix matrix_new(arena *memory, int32_t rows, int32_t width) {
    return (matrix){rows, width, NEW(memory, float, (int64_t)rows *width)};
}

/* A tile at a time: made into floats column by column, and then turned. */
INLINE void matrix_from_columns_body(matrix *self, const double *const *columns,
                                     const double *origin) {
    enum { TILE_ROWS = 64, TILE_COLUMNS = 64 };
    _Alignas(64) float tile[TILE_COLUMNS][TILE_ROWS];
    for (int32_t first = 0; first < self->rows; first += TILE_ROWS) {
        int32_t rows = MIN(TILE_ROWS, self->rows - first);
        for (int32_t left = 0; left < self->width; left += TILE_COLUMNS) {
            int32_t width = MIN(TILE_COLUMNS, self->width - left);
            for (int32_t at = 0; at < width; at++) {
                const double *values = columns[left + at] + first;
                double shift = origin ? origin[left + at] : 0;
                for (int32_t row = 0; row < rows; row++)
                    tile[at][row] = (float)(values[row] - shift);
            }
            floats_transpose(matrix_row(self, first) + left, self->width, tile[0], TILE_ROWS, width,
                             rows);
        }
    }
}
KERNEL(void, matrix_from_columns,
       (matrix * self, const double *const *columns, const double *origin), (self, columns, origin))

void matrix_transpose(const matrix *self, float *transposed) {
    floats_transpose(transposed, self->rows, self->values, self->width, self->rows, self->width);
}

/* [columns, columns]: the lower triangle of self' self. */
static float *gram_of(arena *memory, const matrix *self, int32_t columns) {
    int64_t size = (int64_t)columns * columns;
    float *sums = NEW(memory, float, size *SLICES);
#pragma omp parallel for schedule(dynamic)
    for (int64_t slice = 0; slice < SLICES; slice++) {
        int64_t first = self->rows * slice / SLICES;
        int count = (int)(self->rows * (slice + 1) / SLICES - first);
        cblas_ssyrk(CblasRowMajor, CblasLower, CblasTrans, columns, count, 1,
                    matrix_row(self, first), self->width, 0, sums + slice * size, columns);
    }
    for (int64_t slice = 1; slice < SLICES; slice++)
        for (int64_t at = 0; at < size; at++)
            sums[at] += sums[slice * size + at];
    return sums;
}

/* Replaces a symmetric matrix [size, size] by its eigenvectors, one to a row. */
static status decompose(arena *memory, float *symmetric, int size, float *eigenvalues) {
    int floats = 1 + 6 * size + 2 * size * size;
    int integers = 3 + 5 * size;
    float *float_work = NEW(memory, float, floats);
    int *integer_work = NEW(memory, int, integers);
    int trouble = 0;
    /* Inside a parallel region OpenBLAS starts no threads, which only slow so small a job. */
#pragma omp parallel
#pragma omp master
    LAPACK_ssyevd("V", "U", &size, symmetric, &size, eigenvalues, float_work, &floats, integer_work,
                  &integers, &trouble);
    return trouble ? fail("the factors are not finite") : OK;
}

/* Call it from every thread of a team. rotation: [columns, columns]; spare: [BLOCK_ROWS, columns]
 */
static void rotate(matrix *self, const float *rotation, int32_t columns, float *spare) {
#pragma omp for schedule(dynamic, 8) nowait
    for (int64_t first = 0; first < self->rows; first += BLOCK_ROWS) {
        int count = (int)(self->rows - first < BLOCK_ROWS ? self->rows - first : BLOCK_ROWS);
        for (int64_t row = 0; row < count; row++)
            memcpy(spare + row * columns, matrix_row(self, first + row), columns * sizeof(float));
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, columns, columns, 1, spare,
                    columns, rotation, columns, 0, matrix_row(self, first), self->width);
    }
}

status matrix_diagonalize(matrix *self, matrix *partner, int32_t columns, float *spectrum) {
    return matrix_diagonalize_among(ALONE, self, partner, columns, spectrum);
}

status matrix_diagonalize_among(team holders, matrix *self, matrix *partner, int32_t columns,
                                float *spectrum) {
    SCRATCH(scratch);
    float *vectors = gram_of(scratch, self, columns);
    team_sum(holders, ELEMENT_F32, vectors, (int64_t)columns * columns);
    if (team_leads(holders)) /* another kind of processor might turn an axis the other way */
        TRY(decompose(scratch, vectors, columns, spectrum));
    team_broadcast(holders, LEAD, vectors, (size_t)columns * (size_t)columns * sizeof(float));
    team_broadcast(holders, LEAD, spectrum, (size_t)columns * sizeof(float));
    float *rotation = NEW(scratch, float, (int64_t)columns *columns);
    for (int32_t axis = 0; axis < columns; axis++) {
        spectrum[axis] = fmaxf(spectrum[axis], 0);
        for (int32_t at = 0; at < columns; at++)
            rotation[at * columns + axis] = vectors[axis * columns + at];
    }
    matrix spares = matrix_new(scratch, omp_get_max_threads(), BLOCK_ROWS * columns);
#pragma omp parallel
    {
        float *spare = matrix_row(&spares, omp_get_thread_num());
        rotate(partner, rotation, columns, spare);
        rotate(self, rotation, columns, spare);
    }
    return OK;
}

double matrix_diagonalize_bytes(int32_t columns) {
    return (double)sizeof(float) * columns *
           ((SLICES + 3.0) * columns + (double)omp_get_max_threads() * BLOCK_ROWS);
}
