/* als: rating = mean + user's bias + item's bias + user . item, by alternating least squares. */

#include "filters/models/factorization/als.h"

#include "filters/models/saved.h"

#include <math.h>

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

status als_scale(const sparse *ratings, rating_scale *scale) {
    int64_t count = sparse_entries(ratings);
    rating_scale found = {0};
    double largest = 0;
    for (int64_t at = 0; at < count; at++) {
        found.mean += sparse_value(ratings, at);
        largest = fmax(largest, fabsf(sparse_value(ratings, at)));
    }
    found.mean /= (double)count;
    for (int64_t at = 0; at < count; at++)
        found.deviation += pow(sparse_value(ratings, at) - found.mean, 2);
    found.deviation = fmax(sqrt(found.deviation / (double)count), LEAST_DEVIATION);
    *scale = found;
    if (largest > LARGEST_RATING)
        return refuse("a rating has the magnitude %g, and the limit is %g", largest,
                      LARGEST_RATING);
    return OK;
}

static const float no_diagonal[WIDEST_RIDGE];

ridge als_problem(double l2, const rating_scale *ratings, const sparse *pairs, const matrix *known,
                  int32_t held) {
    return (ridge){
        .pairs = pairs,
        .known = known,
        .weight = {1, 0},
        .target = {(float)(-ratings->mean / ratings->deviation), (float)(1 / ratings->deviation)},
        .diagonal = no_diagonal,
        .l2 = (float)l2,
        .held = held,
        .steps = STEPS};
}

static void fill_column(matrix *vectors, int32_t at, float value) {
    for (int32_t row = 0; row < vectors->rows; row++)
        matrix_row(vectors, row)[at] = value;
}

/* Makes the dot product a rating on the data's own scale. */
static void restore_scale(embeddings *fitted, const rating_scale *ratings) {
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

status als_learn(const als_lesson *lesson, const sparse *by_user, embeddings *fitted) {
    SCRATCH(scratch);
    sparse by_item = sparse_transpose(scratch, by_user);
    ridge for_users = als_problem(lesson->l2, &lesson->ratings, by_user, &fitted->items,
                                  fitted->factors + ITEM_BIAS);
    ridge for_items = als_problem(lesson->l2, &lesson->ratings, &by_item, &fitted->users,
                                  fitted->factors + USER_BIAS);
    factors_randomize(fitted, by_user, 0.1, lesson->seed);
    fill_column(&fitted->users, for_users.held, ANCHOR);
    fill_column(&fitted->items, for_items.held, ANCHOR);
    for (int64_t epoch = 1; epoch <= lesson->epochs; epoch++) {
        double loss = ridge_solve_all(&for_items, &fitted->items).penalty;
        loss += ridge_solve_all(&for_users, &fitted->users).objective;
        /* The solver leaves out the squared targets, whose mean is 1. */
        if (!lesson->quiet)
            TRY(factors_report_epoch(epoch, lesson->epochs,
                                     1 + loss / (double)sparse_entries(by_user)));
    }
    return OK;
}

static status fit(const training *data, const void *given, parts *weights) {
    const settings *with = given;
    als_lesson lesson = {.epochs = with->epochs, .l2 = with->l2, .seed = data->seed};
    TRY(als_scale(&data->taken.seen, &lesson.ratings));
    embeddings fitted = factors_add(weights, data, with->factors, BIASES);
    parts_put_number(weights, "l2", with->l2);
    parts_put_number(weights, "deviation", lesson.ratings.deviation);
    TRY(als_learn(&lesson, &data->taken.seen, &fitted));
    restore_scale(&fitted, &lesson.ratings);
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
    TRY(saved_number(weights, "l2", LEAST_L2, MOST_L2, &with.l2));
    TRY(saved_number(weights, "deviation", LEAST_DEVIATION, LARGEST_RATING, &deviation));
    /* The saved items are on the ratings' scale, where squared errors are deviation^2 larger. */
    rating_scale restored = {.deviation = deviation * deviation};
    *problem = als_problem(with.l2, &restored, NULL, NULL, fitted.factors + ITEM_BIAS);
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
