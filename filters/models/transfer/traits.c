#include "filters/models/transfer/traits.h"

#include <math.h>

#define LEAST_VARIANCE 1e-3

enum { SWEEPS = 6 };
/* Each mean is shrunk as if by this many more ratings that were wholly usual. */
enum { QUALITY_PRIOR = 1, RATERS_PRIOR = 3, BIAS_PRIOR = 5, SPREAD_PRIOR = 20 };

static double standard_at(const trait_model *self, const sparse *ratings, int64_t at) {
    return (sparse_value(ratings, at) - self->scale.mean) / self->scale.deviation;
}

/* Gives the sum of e^2. */
static double measure(const trait_model *self, const sparse *ratings, int32_t user, float *traits) {
    double count = sparse_length(ratings, user);
    double total = 0;
    double qualities = 0;
    FOR_ENTRIES (at, ratings, user) {
        total += standard_at(self, ratings, at);
        qualities += self->qualities[ratings->indices[at]];
    }
    double bias = (total - qualities) / (count + BIAS_PRIOR);
    double squares = 0;
    double products = 0;
    FOR_ENTRIES (at, ratings, user) {
        double quality = self->qualities[ratings->indices[at]];
        double rest = standard_at(self, ratings, at) - quality - bias;
        squares += rest * rest;
        products += rest * quality;
    }
    traits[TRAIT_BIAS] = (float)bias;
    traits[TRAIT_STANDARD] = (float)(qualities / (count + BIAS_PRIOR));
    traits[TRAIT_SPREAD] = (float)((squares - count * self->variance) / (count + SPREAD_PRIOR));
    traits[TRAIT_SHARPNESS] = (float)(products / (count + SPREAD_PRIOR));
    return squares;
}

void traits_of_user(const trait_model *self, const sparse *ratings, int32_t user, float *traits) {
    measure(self, ratings, user, traits);
}

static void sweep(trait_model *self, const sparse *ratings) {
    SCRATCH(scratch);
    double *sums = NEW(scratch, double, ratings->columns);
    double *weights = NEW(scratch, double, ratings->columns);
    double squares = 0;
    for (int32_t user = 0; user < ratings->rows; user++) {
        float traits[TRAITS];
        squares += measure(self, ratings, user, traits);
        double weight = self->variance / (self->variance + traits[TRAIT_SPREAD]);
        FOR_ENTRIES (at, ratings, user) {
            sums[ratings->indices[at]] +=
                weight * (standard_at(self, ratings, at) - traits[TRAIT_BIAS]);
            weights[ratings->indices[at]] += weight;
        }
    }
    for (int32_t item = 0; item < ratings->columns; item++)
        self->qualities[item] = (float)(sums[item] / (weights[item] + QUALITY_PRIOR));
    self->variance = fmax(squares / (double)sparse_entries(ratings), LEAST_VARIANCE);
}

trait_model traits_learn(arena *memory, const sparse *ratings, rating_scale scale) {
    trait_model self = {scale, NEW(memory, float, ratings->columns), 1};
    for (int at = 0; at < SWEEPS; at++)
        sweep(&self, ratings);
    return self;
}

matrix traits_of_items(const trait_model *self, arena *memory, const sparse *ratings) {
    SCRATCH(scratch);
    matrix items = matrix_new(memory, ratings->columns, TRAITS);
    double usual[TRAITS] = {0};
    for (int32_t user = 0; user < ratings->rows; user++) {
        float own[TRAITS];
        measure(self, ratings, user, own);
        float given[TRAITS] = {[TRAIT_RATERS_BIAS] = own[TRAIT_BIAS],
                               [TRAIT_RATERS_STANDARD] = own[TRAIT_STANDARD],
                               [TRAIT_RATERS_ACTIVITY] =
                                   log1pf((float)sparse_length(ratings, user))};
        FOR_ENTRIES (at, ratings, user)
            for (int trait = 0; trait < TRAITS; trait++) {
                matrix_row(&items, ratings->indices[at])[trait] += given[trait];
                usual[trait] += given[trait] / (double)sparse_entries(ratings);
            }
    }
    const int32_t *counts = sparse_column_lengths(scratch, ratings);
    for (int32_t item = 0; item < items.rows; item++) {
        float *traits = matrix_row(&items, item);
        for (int trait = 0; trait < TRAITS; trait++)
            traits[trait] = (float)((traits[trait] - counts[item] * usual[trait]) /
                                    (counts[item] + RATERS_PRIOR));
        traits[TRAIT_QUALITY] = self->qualities[item];
    }
    return items;
}
