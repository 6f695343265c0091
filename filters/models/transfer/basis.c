#include "filters/models/transfer/basis.h"

#include "filters/math/layers/rotation.h"
#include "filters/math/multiply.h"
#include "filters/math/vector.h"
#include "filters/models/features/tastes.h"
#include "filters/models/saved.h"

#include <math.h>
#include <string.h>

/* A factor that the penalty has all but erased is noise, which scaling would blow up. */
#define LEAST_FACTOR 1e-3F
/* Of the deviation of ratings, what is left once the biases are out. */
#define USUAL_NOISE 0.7

enum { EPOCHS = 12 };
enum { AT_COUNT = TRAITS, AT_FACTORS };

/* Noise has a largest singular value near its deviation times these two roots. */
double basis_usual_l2(const sparse *ratings) {
    SCRATCH(scratch);
    const int32_t *counts = sparse_column_lengths(scratch, ratings);
    double longest_row = 0;
    double longest_column = 0;
    for (int32_t user = 0; user < ratings->rows; user++)
        longest_row = fmax(longest_row, sparse_length(ratings, user));
    for (int32_t item = 0; item < ratings->columns; item++)
        longest_column = fmax(longest_column, counts[item]);
    return USUAL_NOISE * (sqrt(longest_row) + sqrt(longest_column));
}

status basis_learn(basis *self, arena *memory, const sparse *ratings, uint64_t seed) {
    SCRATCH(scratch);
    self->traits = traits_learn(memory, ratings, self->ratings);
    int32_t width = lanes_padded(self->factors + BIASES);
    self->items = matrix_new(memory, ratings->columns, width);
    embeddings fitted = {matrix_new(scratch, ratings->rows, width), self->items, self->factors};
    als_lesson lesson = {self->ratings, EPOCHS, self->l2 * self->share, seed, .quiet = true};
    TRY(als_learn(&lesson, ratings, &fitted));
    return factors_check(&fitted);
}

void basis_align(basis *self, const basis *whole) {
    SCRATCH(scratch);
    int32_t size = self->factors;
    double *products = NEW(scratch, double, size *size);
    for (int32_t item = 0; item < self->items.rows; item++)
        for (int32_t row = 0; row < size; row++)
            for (int32_t at = 0; at < size; at++)
                products[row * size + at] += (double)matrix_row(&self->items, item)[row] *
                                             matrix_row(&whole->items, item)[at];
    float *rotation = NEW(scratch, float, size *size);
    rotation_between(rotation, products, size);
    int32_t width = self->items.width;
    const float *before =
        arena_copy(scratch, self->items.values, (size_t)self->items.rows * width * sizeof(float));
    multiply((multiplication){.rows = self->items.rows,
                              .depth = size,
                              .width = size,
                              .left = strided_rows(before, width),
                              .right = strided_rows(rotation, size),
                              .out = self->items.values,
                              .out_step = width});
}

/* Fills all of a vector but its traits. */
static void describe(const basis *self, const float *fitted, int32_t count, const sparse *words,
                     int32_t row, float *vector) {
    vector[AT_COUNT] = (float)log1p(count / self->share);
    for (int32_t at = 0; at < self->factors; at++)
        vector[AT_FACTORS + at] = fabsf(fitted[at]) < LEAST_FACTOR ? 0 : fitted[at];
    if (self->words.columns > 0)
        FOR_ENTRIES (at, words, row)
            vector[AT_FACTORS + self->factors + words->indices[at]] = sparse_value(words, at);
}

matrix basis_users(const basis *self, arena *memory, const sparse *ratings) {
    SCRATCH(scratch);
    sparse words = {0};
    if (self->words.columns > 0) {
        points items = points_of_sparse(self->words);
        words = tastes_from_items(scratch, ratings, &items, (taste_settings){.centre = true});
    }
    ridge problem = als_problem(self->l2 * self->share, &self->ratings, ratings, &self->items,
                                self->factors + ITEM_BIAS);
    problem.steps = 2 * self->items.width;
    matrix fitted = matrix_new(scratch, ratings->rows, self->items.width);
    for (int32_t user = 0; user < ratings->rows; user++)
        matrix_row(&fitted, user)[problem.held] = ANCHOR;
    ridge_solve(&problem, 0, ratings->rows, fitted.values);

    matrix vectors = matrix_new(memory, ratings->rows, basis_width(self));
    for (int32_t user = 0; user < ratings->rows; user++) {
        traits_of_user(&self->traits, ratings, user, matrix_row(&vectors, user));
        describe(self, matrix_row(&fitted, user), sparse_length(ratings, user), &words, user,
                 matrix_row(&vectors, user));
    }
    return vectors;
}

matrix basis_items(const basis *self, arena *memory, const sparse *ratings) {
    SCRATCH(scratch);
    const int32_t *counts = sparse_column_lengths(scratch, ratings);
    matrix vectors = matrix_new(memory, self->items.rows, basis_width(self));
    matrix traits = traits_of_items(&self->traits, scratch, ratings);
    for (int32_t item = 0; item < vectors.rows; item++) {
        memcpy(matrix_row(&vectors, item), matrix_row(&traits, item), TRAITS * sizeof(float));
        describe(self, matrix_row(&self->items, item), counts[item], &self->words, item,
                 matrix_row(&vectors, item));
    }
    return vectors;
}

void basis_put(parts *tree, const basis *self) {
    parts_put_number(tree, "mean", self->ratings.mean);
    parts_put_number(tree, "deviation", self->ratings.deviation);
    parts_put_number(tree, "variance", self->traits.variance);
    parts_put(tree, "qualities", ELEMENT_F32, SHAPE(self->items.rows, 1), self->traits.qualities);
    parts_put_number(tree, "l2", self->l2);
    parts_put_number(tree, "factors", self->factors);
    parts_put(tree, "items", ELEMENT_F32, SHAPE(self->items.rows, self->items.width),
              self->items.values);
    parts_put_number(tree, "terms", self->words.columns);
    if (self->words.columns > 0)
        sparse_put(tree, "words", &self->words);
}

status basis_get(const parts *tree, int32_t items, basis *self) {
    *self = (basis){.share = 1};
    int32_t terms;
    TRY(saved_number(tree, "mean", -LARGEST_RATING, LARGEST_RATING, &self->ratings.mean));
    TRY(saved_number(tree, "deviation", LEAST_DEVIATION, LARGEST_RATING, &self->ratings.deviation));
    matrix qualities;
    TRY(factors_get_vectors(tree, "qualities", items, 1, &qualities));
    self->traits = (trait_model){self->ratings, qualities.values};
    TRY(saved_number(tree, "variance", 0, LARGEST_RATING, &self->traits.variance));
    TRY(saved_number(tree, "l2", LEAST_L2, MOST_L2, &self->l2));
    TRY(saved_integer(tree, "factors", 1, MOST_RATING_FACTORS, &self->factors));
    TRY(saved_integer(tree, "terms", 0, MOST_WORDS, &terms));
    TRY(factors_get_vectors(tree, "items", items, lanes_padded(self->factors + BIASES),
                            &self->items));
    return terms >= 1 ? sparse_get(tree, "words", items, terms, &self->words) : OK;
}
