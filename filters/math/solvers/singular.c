/* Subspace iteration on G = A'A (Zhou and Saad 2007). Each round multiplies a block of vectors by
 * a Chebyshev polynomial of G, which is small from 0 to the block's weakest eigenvalue and rises
 * steeply beyond, and then makes them orthonormal again. */

#include "filters/math/solvers/singular.h"

#include "filters/math/gather.h"
#include "filters/math/random.h"
#include "filters/math/vector.h"

#include <float.h>
#include <math.h>
#include <omp.h>
#include <string.h>
#include <sys/param.h>

enum {
    PRODUCTS = 4, /* with G, between the first and the last */
    /* Eigenvalues this far apart take rounds of degree 1, or weak vectors would sink in the
     * rounding of strong ones. Others take degree 2. */
    FAR_APART = 20,
    SPARE = 32,  /* vectors beyond those wanted, which speed the last wanted ones up */
    AT_ONCE = 32 /* columns that go through G together */
};

typedef struct {
    const sparse *forward;
    const sparse *backward;
    matrix block;   /* [columns, width], the weakest vector first */
    float *squares; /* [width]: each vector's squared length before it was last normalised */
    float *strip;   /* [columns, AT_ONCE] */
    float *image;   /* [rows, AT_ONCE] */
} iteration;

static int32_t width_for(const sparse *self, int32_t most) {
    return (int32_t)MIN((int64_t)most + SPARE, self->columns);
}

double singular_vectors_bytes(const sparse *self, int32_t most) {
    int32_t width = width_for(self, most);
    return sizeof(float) *
               ((double)self->columns * width + ((double)self->rows + self->columns) * AT_ONCE) +
           matrix_diagonalize_bytes(width);
}

static void randomize(matrix *block, const bool *taken, uint64_t seed) {
#pragma omp parallel for
    for (int32_t row = 0; row < block->rows; row++) {
        generator draws = random_stream(seed, row);
        for (int32_t at = 0; taken[row] && at < block->width; at++)
            matrix_row(block, row)[at] = (float)(random_uniform(&draws) - 0.5);
    }
}

static void copy_columns(const matrix *from, int32_t first, matrix *to, int32_t place,
                         int32_t count) {
#pragma omp parallel for
    for (int32_t row = 0; row < from->rows; row++)
        memcpy(matrix_row(to, row) + place, matrix_row(from, row) + first, count * sizeof(float));
}

/* Copies `count` of the block's columns, from `first` on. */
static matrix take_strip(const iteration *self, int32_t first, int32_t count) {
    matrix strip = {self->block.rows, count, self->strip};
    copy_columns(&self->block, first, &strip, 0, count);
    return strip;
}

static matrix image_of(const iteration *self, const matrix *strip) {
    matrix image = {self->forward->rows, strip->width, self->image};
    sparse_times_dense(self->forward, strip, &image);
    return image;
}

/* strip = (G - root) strip */
static void apply_factor(const iteration *self, float root, matrix *strip) {
    matrix image = image_of(self, strip);
#pragma omp parallel for
    for (int64_t at = 0; at < (int64_t)strip->rows * strip->width; at++)
        strip->values[at] *= -root;
    gather_all(&(gathering){self->backward, &image, .add = true}, strip, omp_get_max_threads());
}

/* Multiplies the block by the Chebyshev polynomial for 0 .. cutoff, one root at a time. */
static void apply_polynomial(iteration *self, int degree, double cutoff) {
    for (int32_t first = 0; first < self->block.width; first += AT_ONCE) {
        matrix strip = take_strip(self, first, MIN(AT_ONCE, self->block.width - first));
        for (int at = 0; at < degree; at++)
            apply_factor(self, (float)(cutoff * (1 + cos(M_PI * (at + 0.5) / degree)) / 2), &strip);
        copy_columns(&strip, 0, &self->block, first, strip.width);
    }
}

/* A vector whose length is lost in rounding, as beyond the rank of A, stays shorter than 1. */
static status orthonormalize(iteration *self) {
    SCRATCH(scratch);
    matrix *block = &self->block;
    TRY(matrix_diagonalize(block, &(matrix){0}, block->width, self->squares));
    float *scales = NEW(scratch, float, block->width);
    float least = self->squares[block->width - 1] * FLT_EPSILON;
    for (int32_t at = 0; at < block->width; at++)
        scales[at] = 1 / sqrtf(fmaxf(self->squares[at], least));
#pragma omp parallel for
    for (int32_t row = 0; row < block->rows; row++)
        for (int32_t at = 0; at < block->width; at++)
            matrix_row(block, row)[at] *= scales[at];
    return OK;
}

static status run_round(iteration *self, int degree, double cutoff) {
    apply_polynomial(self, degree, cutoff);
    return orthonormalize(self);
}

/* The Rayleigh quotient of one of the block's vectors. */
static double eigenvalue_of(const iteration *self, int32_t place) {
    matrix vector = take_strip(self, place, 1);
    matrix image = image_of(self, &vector);
    double length = vector_norm(vector.values, vector.rows);
    return length > 0 ? pow(vector_norm(image.values, image.rows) / length, 2) : 0;
}

/* After a product with G itself, `squares` are the fourth powers of the singular values. */
static void keep_strongest(iteration *self, int32_t most) {
    matrix *block = &self->block;
    const float *last = self->squares + block->width - 1;
    int32_t kept = 1;
    while (kept < MIN(most, block->width) && last[-kept] > *last * 1e-6F)
        kept++;
    for (int64_t row = 0; row < block->rows; row++)
        memmove(block->values + row * kept, matrix_row(block, row + 1) - kept,
                kept * sizeof(float));
    block->width = kept;
}

status singular_vectors(arena *memory, const sparse *self, const sparse *transposed,
                        const bool *taken, int32_t most, uint64_t seed, matrix *vectors) {
    SCRATCH(scratch);
    int32_t width = width_for(self, most);
    iteration work = {.forward = self,
                      .backward = transposed,
                      .block = matrix_new(memory, self->columns, width),
                      .squares = NEW(scratch, float, width),
                      .strip = NEW(scratch, float, (int64_t)self->columns *AT_ONCE),
                      .image = NEW(scratch, float, (int64_t)self->rows *AT_ONCE)};
    randomize(&work.block, taken, seed);
    TRY(run_round(&work, 1, 0));
    double cutoff = 0;
    for (int left = PRODUCTS; left > 0;) {
        cutoff = fmax(cutoff, eigenvalue_of(&work, 0));
        int degree = left > 1 && cutoff * FAR_APART > eigenvalue_of(&work, width - 1) ? 2 : 1;
        TRY(run_round(&work, degree, cutoff));
        left -= degree;
    }
    TRY(run_round(&work, 1, 0));
    keep_strongest(&work, most);
    TRY(orthonormalize(&work));
    *vectors = work.block;
    return OK;
}
