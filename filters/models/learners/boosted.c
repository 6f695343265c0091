/* boosted: gradient-boosted trees, whose leaves add up to the log-odds or to a ranking score.
 *
 * XGBoost grows each tree. The gradients come from here, since XGBoost's ranking
 * objectives differ from version to version. The trees are stored and scored as a forest. */

#include "filters/math/layers/activation.h"
#include "filters/math/trees/gradients.h"
#include "filters/models/learners/booster.h"
#include "filters/models/learners/xgboost.h"

#include <sys/param.h>

enum { ROWS_PER_TASK = 2048, LISTS_PER_TASK = 64 };

/* The groups that have both labels, since no other has an order to learn. Leaves only their rows in
 * `coded`. The result has no values. */
static examples keep_mixed_groups(arena *memory, const examples *data, binned *coded) {
    uint8_t *labels = NEW(memory, uint8_t, data->count);
    int32_t *starts = NEW(memory, int32_t, data->groups + 1);
    int32_t *sources = NEW(memory, int32_t, data->groups);
    examples kept = {.labels = labels, .group_starts = starts};
    for (int32_t group = 0; group < data->groups; group++) {
        int32_t first = data->group_starts[group];
        size_t length = (size_t)(data->group_starts[group + 1] - first);
        if (!memchr(data->labels + first, 0, length) || !memchr(data->labels + first, 1, length))
            continue;
        memcpy(labels + kept.count, data->labels + first, length);
        kept.count += (int32_t)length;
        sources[kept.groups++] = first;
        starts[kept.groups] = kept.count;
    }
    for (int64_t input = 0; input < data->inputs; input++)
        for (int32_t group = 0; group < kept.groups; group++)
            memmove(coded->codes + input * kept.count + starts[group],
                    coded->codes + input * data->count + sources[group],
                    (size_t)(starts[group + 1] - starts[group]));
    coded->count = kept.count;
    return kept;
}

typedef struct {
    examples data;
    bool ranks;
    float start;   /* the score before the first tree */
    float *slopes; /* [count] */
    float *curvatures;
} loss;

static void find_gradients(const loss *self, const float *sums) {
    const examples *data = &self->data;
    if (self->ranks) {
#pragma omp parallel for schedule(dynamic, LISTS_PER_TASK)
        for (int32_t group = 0; group < data->groups; group++) {
            int64_t first = data->group_starts[group];
            ranking_gradients(sums + first, data->labels + first,
                              (int32_t)(data->group_starts[group + 1] - first),
                              self->slopes + first, self->curvatures + first);
        }
        return;
    }
#pragma omp parallel for
    for (int64_t first = 0; first < data->count; first += ROWS_PER_TASK)
        logistic_gradients(self->start, sums + first, data->labels + first,
                           (int32_t)MIN(ROWS_PER_TASK, data->count - first), self->slopes + first,
                           self->curvatures + first);
}

static status new_loss(arena *memory, const examples *data, learner_objective objective,
                       binned *coded, loss *made) {
    *made = (loss){.data = *data, .ranks = objective == OBJECTIVE_RANKING};
    if (made->ranks) {
        made->data = keep_mixed_groups(memory, data, coded);
        if (made->data.groups == 0)
            return refuse("the objective 'ranking' needs a list with both a positive and a "
                          "negative example, and there is none; try 'logistic'");
    } else {
        made->start = examples_log_odds(data);
    }
    made->slopes = NEW(memory, float, coded->count);
    made->curvatures = NEW(memory, float, coded->count);
    return OK;
}

/* Frees the codes as soon as XGBoost has its copy. */
static status grow(const loss *to_lower, const binned *coded, const learner_settings *with,
                   uint64_t seed, forest *trees, double *gains) {
    SCRATCH(scratch);
    /* Two more copies of the codes at the peak, and its own gradients and lists of rows. */
    TRY(memory_require(coded->count * (2.0 * coded->bins.inputs + 72), "boosting"));
    booster growing;
    TRY(booster_new(scratch, coded, with, seed, &growing));
    arena_free(coded->codes);
    while (growing.trees < with->trees) {
        const float *sums;
        TRY(booster_sums(&growing, &sums));
        find_gradients(to_lower, sums);
        TRY(booster_add_tree(&growing, to_lower->slopes, to_lower->curvatures));
    }
    return booster_copy_trees(&growing, with->depth, trees, gains);
}

static status fit(const examples *data, const learner_settings *with, uint64_t seed, parts *weights,
                  double *gains) {
    SCRATCH(scratch);
    TRY(memory_require(data->count * (data->inputs + 16.0), "boosting"));
    binned coded = binned_examples(scratch, data, with->bins);
    loss to_lower;
    TRY(new_loss(scratch, data, with->objective, &coded, &to_lower));
    forest trees = forest_new(scratch, &coded.bins, (int32_t)with->trees, (int)with->depth);
    TRY(grow(&to_lower, &coded, with, seed, &trees, gains));
    for (int32_t leaf = 0; leaf <= trees.starts[1]; leaf++)
        trees.leaves[leaf] += to_lower.start;
    forest_put(weights, &trees);
    return OK;
}

static void predict(const learner *self, arena *scratch, const float *values, int32_t count,
                    float *probabilities) {
    forest_learner_sums(self, scratch, values, count, probabilities);
    activation_apply(ACTIVATION_SIGMOID, probabilities, probabilities, count);
}

const learner_kind boosted_learner = {
    .name = "boosted",
    .check = xgboost_check,
    .fit = fit,
    .load = forest_learner_load,
    .predict = predict,
};
