/* Tall dense matrices: one short vector per user or item. */
#pragma once

#include "pipes/arena.h"

typedef struct {
    int32_t rows;
    int32_t width;
    float *values; /* [rows, width] */
} matrix;

static inline float *matrix_row(const matrix *self, int64_t row) {
    return self->values + row * self->width;
}

/* All zeros. */
matrix matrix_new(arena *memory, int32_t rows, int32_t width);

/* Fills it from columns [width][rows], less origin [width] unless that is NULL. Uses threads. */
void matrix_from_columns(matrix *self, const double *const *columns, const double *origin);

/* For small matrices. transposed: [self->width, self->rows] */
void matrix_transpose(const matrix *self, float *transposed);

/* Rotates the first `columns` of both matrices alike, which changes no product of two rows, so that
 * self' self becomes diagonal there. spectrum: [columns], that diagonal. Uses threads. */
status matrix_diagonalize(matrix *self, matrix *partner, int32_t columns, float *spectrum);
/* The scratch memory that takes. */
double matrix_diagonalize_bytes(int32_t columns);
