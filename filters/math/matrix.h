/* Tall dense matrices: one short vector per user or item. */
#pragma once

#include "pipes/team.h"

typedef struct {
    int32_t rows;
    int32_t width;
    float *values; /* [rows, width] */
} matrix;

static inline float *matrix_row(const matrix *self, int64_t row) {
    return self->values + row * self->width;
}

/* The rows first .. first + count), not copied. */
static inline matrix matrix_band(const matrix *self, int32_t first, int32_t count) {
    return (matrix){count, self->width, matrix_row(self, first)};
}

/* All zeros. */
matrix matrix_new(arena *memory, int32_t rows, int32_t width);

/* Fills it from columns [width][rows], less origin [width] unless that is NULL. */
void matrix_from_columns(matrix *self, const double *const *columns, const double *origin);

/* For small matrices. transposed: [self->width, self->rows] */
void matrix_transpose(const matrix *self, float *transposed);

/* Rotates the first `columns` of both matrices alike, which changes no product of two rows, so that
 * self' self becomes diagonal there. spectrum: [columns], that diagonal. Uses threads. */
status matrix_diagonalize(matrix *self, matrix *partner, int32_t columns, float *spectrum);
/* The same for ranks that each bring some rows of both. */
status matrix_diagonalize_among(team holders, matrix *self, matrix *partner, int32_t columns,
                                float *spectrum);
/* The scratch memory that takes. */
double matrix_diagonalize_bytes(int32_t columns);
