/* als: rating = mean + user's bias + item's bias + user . item, by alternating least squares.
 *
 * The biases ride in two columns after the factors, so that a rating is one dot product:
 *     user: factors, bias / ANCHOR, ANCHOR
 *     item: factors, ANCHOR, (mean + bias) / ANCHOR */

#include "filters/math/ridge.h"
#include "filters/models/factors.h"

#include <math.h>

#define LEAST_L2 1e-6
#define MOST_L2 1e6
#define LEAST_DEVIATION 1e-9
#define LARGEST_RATING 1e12
/* What a bias is multiplied by. At 2, a bias bears a quarter of the penalty of a factor. */
#define ANCHOR 2.0F

enum { USER_BIAS, ITEM_BIAS, BIASES };
enum { STEPS = 4 };

typedef struct {
    int64_t factors;
    int64_t epochs;
    double l2;
} settings;

static const option options[] = {
    OPTION_FACTORS(settings, 32),
    OPTION_EPOCHS(settings, 15),
    OPTION_REAL(settings, l2, 12, .min = LEAST_L2, .max = MOST_L2,
                .help = "penalty on the squared length of each vector"),
    {0},
};

/* Ratings are learned as (rating - mean) / deviation, so that one `l2` suits any scale. */
typedef struct {
    double mean;
    double deviation;
    double largest; /* magnitude */
} scale;

static scale scale_of(const sparse *ratings) {
    int64_t count = sparse_entries(ratings);
    scale found = {0};
    for (int64_t at = 0; at < count; at++) {
        found.mean += sparse_value(ratings, at);
        found.largest = fmax(found.largest, fabsf(sparse_value(ratings, at)));
    }
    found.mean /= (double)count;
    for (int64_t at = 0; at < count; at++)
        found.deviation += pow(sparse_value(ratings, at) - found.mean, 2);
    found.deviation = fmax(sqrt(found.deviation / (double)count), LEAST_DEVIATION);
    return found;
}

static const float no_diagonal[WIDEST_RIDGE];

/* Least squares on (rating - mean) / deviation. */
static ridge problem_for(const settings *with, const scale *ratings, const sparse *pairs,
                         const matrix *known, int32_t held) {
    return (ridge){
        .pairs = pairs,
        .known = known,
        .weight = {1, 0},
        .target = {(float)(-ratings->mean / ratings->deviation), (float)(1 / ratings->deviation)},
        .diagonal = no_diagonal,
        .l2 = (float)with->l2,
        .held = held,
        .steps = STEPS};
}

static void fill_column(matrix *vectors, int32_t at, float value) {
    for (int32_t row = 0; row < vectors->rows; row++)
        matrix_row(vectors, row)[at] = value;
}

/* Makes the dot product a rating on the data's own scale. */
static void restore_scale(embeddings *fitted, const scale *ratings) {
    for (int32_t item = 0; item < fitted->items.rows; item++) {
        float *vector = matrix_row(&fitted->items, item);
        for (int32_t at = 0; at < fitted->items.width; at++)
            vector[at] *= (float)ratings->deviation;
        vector[fitted->factors + ITEM_BIAS] += (float)(ratings->mean / ANCHOR);
    }
}

static double bytes(const training *data, const void *given) {
    const settings *with = given;
    return factors_bytes(data, with->factors, BIASES);
}

static status fit(const training *data, const void *given, parts *weights) {
    const settings *with = given;
    const sparse *by_user = &data->taken.seen;
    scale ratings = scale_of(by_user);
    if (ratings.largest > LARGEST_RATING)
        return refuse("a rating has the magnitude %g, and the limit is %g", ratings.largest,
                      LARGEST_RATING);
    SCRATCH(scratch);
    sparse by_item = sparse_transpose(scratch, by_user);
    embeddings fitted = factors_add(weights, data, with->factors, BIASES);
    parts_put_number(weights, "l2", with->l2);
    parts_put_number(weights, "deviation", ratings.deviation);

    ridge for_users =
        problem_for(with, &ratings, by_user, &fitted.items, fitted.factors + ITEM_BIAS);
    ridge for_items =
        problem_for(with, &ratings, &by_item, &fitted.users, fitted.factors + USER_BIAS);
    factors_randomize(&fitted, by_user, 0.1, data->seed);
    fill_column(&fitted.users, for_users.held, ANCHOR);
    fill_column(&fitted.items, for_items.held, ANCHOR);
    for (int64_t epoch = 1; epoch <= with->epochs; epoch++) {
        double loss = ridge_solve_all(&for_items, &fitted.items).penalty;
        loss += ridge_solve_all(&for_users, &fitted.users).objective;
        /* The solver leaves out the squared targets, whose mean is 1. */
        TRY(factors_report_epoch(epoch, with->epochs, 1 + loss / (double)sparse_entries(by_user)));
    }
    restore_scale(&fitted, &ratings);
    return factors_check(&fitted);
}

static void fold(const void *context, const embeddings *fitted, const queries *asked, int32_t query,
                 float *vector) {
    ridge problem = *(const ridge *)context;
    problem.pairs = &asked->taken.seen;
    problem.known = &fitted->items;
    vector[problem.held] = ANCHOR;
    ridge_solve(&problem, query, 1, vector);
}

static status load(model *self, const parts *weights) {
    ridge *problem = NEW(self->memory, ridge, 1);
    embeddings fitted;
    TRY(factors_load(self, weights, BIASES, fold, problem, &fitted));
    settings with = {0};
    double deviation = 0;
    TRY(factors_get_setting(weights, "l2", LEAST_L2, MOST_L2, &with.l2));
    TRY(factors_get_setting(weights, "deviation", LEAST_DEVIATION, LARGEST_RATING, &deviation));
    /* The saved items are on the ratings' scale, where squared errors are deviation^2 larger. */
    scale restored = {.deviation = deviation * deviation};
    *problem = problem_for(&with, &restored, NULL, NULL, fitted.factors + ITEM_BIAS);
    problem->weight.base = problem->target.slope;
    problem->steps = 2 * fitted.items.width;
    return OK;
}

const model_kind als_model = {
    .name = "als",
    .summary = "Predict ratings from biases and vectors, by alternating least squares",
    .details = "A score is the mean rating, plus the user's and the item's bias, plus the dot "
               "product of their vectors; predict.pairs holds it within the scale as `prediction`. "
               "It learns only from rated pairs, so it suits evaluate.rating; for lists, `ials` "
               "does much better. `l2` applies to ratings scaled to deviation 1, and so suits any "
               "scale. A new user's vector is solved from their ratings.",
    .options = options,
    .predicts_ratings = true,
    .bytes = bytes,
    .fit = fit,
    .load = load,
    SCORED_BY_FACTORS,
};
