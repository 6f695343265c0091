/* boosted: gradient-boosted trees, whose leaves add up to the log-odds. XGBoost fits them; they are
 * stored and scored as a forest, without it. */

#include "filters/models/learners/booster.h"
#include "filters/models/learners/xgboost.h"

#include <math.h>

static status fit(const examples *data, const learner_settings *with, uint64_t seed, parts *weights,
                  double *gains) {
    SCRATCH(scratch);
    TRY(xgboost_open());
    /* Three copies of the codes at the peak, and XGBoost's gradients and lists of rows. */
    TRY(memory_require(data->count * (3.0 * data->inputs + 64), "boosting"));
    binned coded = binned_examples(scratch, data, with->bins);
    booster fitted;
    TRY(booster_fit(scratch, data, &coded, with, seed, &fitted));
    forest trees = forest_new(scratch, &coded.bins, (int32_t)with->trees, (int)with->depth);
    TRY(booster_copy_trees(&fitted, with, &trees, gains));
    forest_put(weights, &trees);
    return OK;
}

static void predict(const learner *self, arena *scratch, const float *values, int32_t count,
                    float *probabilities) {
    forest_learner_sums(self, scratch, values, count, probabilities);
    for (int32_t row = 0; row < count; row++)
        probabilities[row] = 1 / (1 + expf(-probabilities[row]));
}

const learner_kind boosted_learner = {
    .name = "boosted",
    .check = xgboost_check,
    .fit = fit,
    .load = forest_learner_load,
    .predict = predict,
};
