/* cross_means: a rating is the item's mean, plus the user's bias.
 *
 *     mean_i = (the sum of its ratings + l2 * the mean of all) / (their number + l2)
 *     bias_u = (the sum of their ratings less mean_i + l2 * slope * x_u) / (their number + l2)
 *
 * where x_u is the user's bias in the source, shrunk towards 0 likewise. The slope is fitted to the
 * users who are in both. */

#include "filters/models/factors.h"
#include "filters/models/saved.h"

#include <math.h>

typedef struct {
    double l2;
    bool transfer;
} settings;

#define LEAST_L2 1e-6
#define MOST_L2 1e6

static const option options[] = {
    OPTION_REAL(settings, l2, 3, .min = LEAST_L2, .max = MOST_L2,
                .help = "each mean is shrunk as if it had this many more ordinary ratings"),
    OPTION_FLAG(settings, transfer, true,
                .help = "carry the user's bias over; without it, a newcomer gets the items' means"),
    {0},
};

enum { MEAN, BIAS }; /* the columns of a vector */

typedef struct {
    double l2;
    double slope;
    matrix own;   /* [items, 1]: their means */
    matrix other; /* [the source's items, 1] */
} state;

/* Fills means [columns, 1], and gives the ratings' standard deviation. */
static double fit_means(const sparse *ratings, double l2, matrix *means) {
    SCRATCH(scratch);
    int64_t count = sparse_entries(ratings);
    double *totals = NEW(scratch, double, ratings->columns);
    double mean = 0;
    double variance = 0;
    for (int64_t at = 0; at < count; at++) {
        totals[ratings->indices[at]] += ratings->values[at];
        mean += ratings->values[at] / (double)count;
    }
    for (int64_t at = 0; at < count; at++)
        variance += pow(ratings->values[at] - mean, 2) / (double)count;
    const int32_t *raters = sparse_column_lengths(scratch, ratings);
    for (int32_t item = 0; item < ratings->columns; item++)
        means->values[item] = (float)((totals[item] + l2 * mean) / (raters[item] + l2));
    return sqrt(variance);
}

static double bias_of(const sparse *ratings, int32_t row, const matrix *means, double l2,
                      double expected) {
    double total = l2 * expected;
    FOR_ENTRIES (at, ratings, row)
        total += ratings->values[at] - means->values[ratings->indices[at]];
    return total / (sparse_length(ratings, row) + l2);
}

static void fold(const void *context, const embeddings *fitted, const queries *asked, int32_t query,
                 float *vector) {
    (void)fitted;
    const state *self = context;
    double other =
        asked->source ? bias_of(&asked->source->seen, query, &self->other, self->l2, 0) : 0;
    vector[MEAN] = 1;
    vector[BIAS] =
        (float)bias_of(&asked->taken.seen, query, &self->own, self->l2, self->slope * other);
}

/* Least squares over the target's ratings. One more, imagined, rating says that half of a bias
 * carries over, in units of each scale's deviation: that decides where nobody is in both.
 * own, other: [the target's users, ...] */
static double fit_slope(const state *self, const sparse *own, const sparse *other,
                        double own_deviation, double other_deviation) {
    double products = own_deviation * other_deviation / 2;
    double squares = other_deviation * other_deviation;
    for (int32_t user = 0; user < own->rows; user++) {
        double bias = bias_of(other, user, &self->other, self->l2, 0);
        products += sparse_length(own, user) * bias * bias_of(own, user, &self->own, LEAST_L2, 0);
        squares += sparse_length(own, user) * bias * bias;
    }
    return squares > 0 ? products / squares : 0;
}

static status fit(const training *data, const void *own, parts *weights) {
    SCRATCH(scratch);
    const settings *with = own;
    const source_domain *source = data->source;
    state self = {.l2 = with->l2,
                  .own = factors_add_vectors(weights, "means", data->items->count, 1),
                  .other = factors_add_vectors(weights, "source_means", source->items->count, 1)};
    double own_deviation = fit_means(&data->taken.seen, with->l2, &self.own);
    double other_deviation = fit_means(&source->taken.seen, with->l2, &self.other);
    sparse other = sparse_take(scratch, &source->taken.seen, source->user_of, data->users->count);
    if (with->transfer)
        self.slope = fit_slope(&self, &data->taken.seen, &other, own_deviation, other_deviation);
    parts_put_number(weights, "l2", self.l2);
    parts_put_number(weights, "slope", self.slope);

    embeddings fitted = factors_add(weights, data, 1, 1);
    for (int32_t item = 0; item < fitted.items.rows; item++) {
        matrix_row(&fitted.items, item)[MEAN] = self.own.values[item];
        matrix_row(&fitted.items, item)[BIAS] = 1;
    }
    queries everyone = {.taken = data->taken, .source = &(histories){other, other}};
    for (int32_t user = 0; user < fitted.users.rows; user++)
        fold(&self, &fitted, &everyone, user, matrix_row(&fitted.users, user));
    return factors_check(&fitted);
}

static status load(model *self, const parts *weights) {
    state *loaded = NEW(self->memory, state, 1);
    TRY(saved_number(weights, "l2", LEAST_L2, MOST_L2, &loaded->l2));
    TRY(parts_get_number(weights, "slope", &loaded->slope));
    TRY(factors_get_vectors(weights, "means", self->items->count, 1, &loaded->own));
    TRY(factors_get_vectors(weights, "source_means", self->source->items->count, 1,
                            &loaded->other));
    return factors_load(self, weights, 1, fold, loaded, NULL);
}

const model_kind cross_means_model = {
    .name = "cross_means",
    .summary =
        "Predict a rating as the item's mean, plus a bias carried over from another catalogue",
    .details =
        "It learns how generously each person rates, and nothing of their taste, so everyone "
        "gets the items in one order. It is the yardstick that a cross-domain rating model "
        "must beat. The two catalogues may have different scales.",
    .options = options,
    .predicts_ratings = true,
    .reads_source = true,
    .fit = fit,
    .load = load,
    .rank = factors_rank,
    .score = factors_score,
};
