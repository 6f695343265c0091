/* boosted: gradient-boosted trees, whose leaves add up to the log-odds or to a ranking score.
 *
 * XGBoost grows each tree. The gradients come from here, since its own ranking objectives differ
 * from version to version. The trees are stored and scored as a forest, without it. */

#include "filters/math/gradients.h"
#include "filters/models/learners/booster.h"
#include "filters/models/learners/xgboost.h"

#include <math.h>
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

static status fit(const examples *data, const learner_settings *with, uint64_t seed, parts *weights,
                  double *gains) {
    SCRATCH(scratch);
    /* Three copies of the codes at the peak, and gradients and lists of rows. */
    TRY(memory_require(data->count * (3.0 * data->inputs + 80), "boosting"));
    binned coded = binned_examples(scratch, data, with->bins);
    loss to_lower;
    booster grower;
    TRY(new_loss(scratch, data, with->objective, &coded, &to_lower));
    TRY(booster_new(scratch, &coded, with, seed, &grower));
    arena_free(coded.codes);
    while (grower.trees < with->trees) {
        const float *sums;
        TRY(booster_sums(&grower, &sums));
        find_gradients(&to_lower, sums);
        TRY(booster_add_tree(&grower, to_lower.slopes, to_lower.curvatures));
    }
    forest trees = forest_new(scratch, &coded.bins, grower.trees, (int)with->depth);
    TRY(booster_copy_trees(&grower, with->depth, &trees, gains));
    for (int32_t leaf = 0; leaf <= trees.starts[1]; leaf++)
        trees.leaves[leaf] += to_lower.start;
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
