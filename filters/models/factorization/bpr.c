/* bpr: Bayesian personalised ranking (Rendle et al. 2009), with item biases. */

#include "filters/math/random.h"
#include "filters/math/solvers/schedule.h"
#include "filters/models/factors.h"
#include "filters/models/saved.h"

#include <math.h>

#define MOST_RATE 1
#define MOST_L2 1

enum { BIAS_COLUMNS = 1, MOST_FOLD_EPOCHS = 200 };

typedef struct {
    int64_t factors;
    int64_t epochs;
    double learning_rate;
    double l2;
} settings;

static const option options[] = {
    OPTION_FACTORS(settings, 64),
    OPTION_EPOCHS(settings, 100),
    OPTION_REAL(settings, learning_rate, 0.05, .above = true, .max = MOST_RATE,
                .help = "size of each gradient step"),
    OPTION_REAL(settings, l2, 0.01, .max = MOST_L2,
                .help = "penalty on the squared length of the vectors in each step"),
    {0},
};

static pairwise learner_for(const settings *with, const matrix *users, const embeddings *fitted) {
    return (pairwise){.users = users,
                      .items = &fitted->items,
                      .held = fitted->factors,
                      .learning_rate = (float)with->learning_rate,
                      .l2 = (float)with->l2};
}

static double bytes(const training *data, const void *given) {
    const settings *with = given;
    return factors_bytes(data, with->factors, BIAS_COLUMNS) +
           (double)sparse_entries(&data->taken.liked) * sizeof(triple);
}

static status fit(const training *data, const void *given, parts *weights) {
    const settings *with = given;
    const sparse *liked = &data->taken.liked;
    embeddings fitted = factors_add(weights, data, with->factors, BIAS_COLUMNS);
    parts_put_number(weights, "epochs", (double)with->epochs);
    parts_put_number(weights, "learning_rate", with->learning_rate);
    parts_put_number(weights, "l2", with->l2);
    factors_randomize(&fitted, liked, 0.1, data->seed);

    SCRATCH(scratch);
    schedule *plan = schedule_new(scratch, liked, fitted.items.width);
    pairwise learner = learner_for(with, &fitted.users, &fitted);
    for (int64_t epoch = 1; epoch <= with->epochs; epoch++) {
        double loss = schedule_run(plan, &learner, random_hash(data->seed, epoch));
        TRY_AT(factors_report_epoch(epoch, with->epochs, loss), "learning_rate %g is too high",
               with->learning_rate);
    }
    TRY_AT(factors_check(&fitted), "learning_rate %g is too high", with->learning_rate);
    return OK;
}

/* The steps that training would have taken for this user, with the items held still. */
static void fold(const void *context, const embeddings *fitted, const queries *asked, int32_t query,
                 float *vector) {
    const settings *with = context;
    matrix user = {.rows = 1, .width = fitted->items.width, .values = vector};
    pairwise learner = learner_for(with, &user, fitted);
    learner.items_fixed = true;
    schedule_run_user(&asked->taken.liked, query, &learner, with->epochs);
}

static status load(model *self, const parts *weights) {
    settings *with = NEW(self->memory, settings, 1);
    double epochs = 0;
    TRY(saved_number(weights, "epochs", 1, INFINITY, &epochs));
    TRY(saved_number(weights, "learning_rate", 0, MOST_RATE, &with->learning_rate));
    TRY(saved_number(weights, "l2", 0, MOST_L2, &with->l2));
    with->epochs = (int64_t)fmin(epochs, MOST_FOLD_EPOCHS);
    return factors_load(self, weights, BIAS_COLUMNS, fold, with, NULL);
}

const model_kind bpr_model = {
    .name = "bpr",
    .summary = "Learn user and item vectors that rank liked items above others",
    .details = "Bayesian personalised ranking: each epoch compares every liked pair with an item "
               "drawn uniformly from those the user has not liked. A score is the dot product of "
               "two vectors plus the item's bias; only the order of one user's scores has meaning. "
               "Counts are ignored. A new user's vector is learned from their history, with the "
               "items held still.",
    .options = options,
    .bytes = bytes,
    .fit = fit,
    .load = load,
    SCORED_BY_FACTORS,
};
