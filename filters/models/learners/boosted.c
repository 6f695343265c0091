/* boosted: gradient-boosted trees, whose leaves add up to the log-odds or to a ranking score.
 *
 * XGBoost or grower.c grows each tree. The gradients always come from here, since XGBoost's ranking
 * objectives differ from version to version. The trees are stored and scored as a forest. */

#include "filters/math/activation.h"
#include "filters/math/gradients.h"
#include "filters/math/random.h"
#include "filters/models/learners/booster.h"
#include "filters/models/learners/grower.h"
#include "filters/models/learners/xgboost.h"

#include <sys/param.h>

enum { ROWS_PER_TASK = 2048, LISTS_PER_TASK = 64 };
enum { SLOPE, CURVATURE }; /* the two totals */

/* Less weight or gain than this may be only what rounding left of a difference. */
#define NEGLIGIBLE 1e-6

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
static status grow_by_xgboost(const loss *to_lower, const binned *coded,
                              const learner_settings *with, uint64_t seed, forest *trees,
                              double *gains) {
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

/* XGBoost's criterion (Chen and Guestrin 2016): a leaf lowers the loss by half of this. */
static double worth(const learner_settings *with, totals all) {
    return all[SLOPE] * all[SLOPE] / (all[CURVATURE] + with->l2);
}

static bool is_heavy_enough(const learner_settings *with, totals all) {
    return all[CURVATURE] >= MAX(with->leaf_weight, NEGLIGIBLE);
}

static cut choose(const void *with, const totals *by_code, int32_t codes, totals all) {
    double whole = worth(with, all);
    totals below = {0};
    cut best = {0};
    for (int32_t code = 0; code < codes; below += by_code[code++]) {
        if (!is_heavy_enough(with, below) || !is_heavy_enough(with, all - below))
            continue;
        double gain = worth(with, below) + worth(with, all - below) - whole;
        if (gain > best.gain + NEGLIGIBLE)
            best = (cut){code, gain, gain};
    }
    return best;
}

static float leaf_value(const void *context, totals all) {
    const learner_settings *with = context;
    double step = is_heavy_enough(with, all) ? -all[SLOPE] / (all[CURVATURE] + with->l2) : 0;
    return (float)(with->learning_rate * step);
}

static status grow_here(const loss *to_lower, const binned *coded, const learner_settings *with,
                        uint64_t seed, forest *trees, double *gains) {
    SCRATCH(scratch);
    criterion rules = {choose,           leaf_value,      with,
                       (int)with->depth, with->row_share, with->input_share};
    grower *growing;
    TRY(grower_new(scratch, coded, rules, &growing));
    float *sums = NEW(scratch, float, coded->count);
    while (trees->trees < with->trees) {
        find_gradients(to_lower, sums);
        grower_add_tree(growing, to_lower->slopes, to_lower->curvatures,
                        random_hash(seed, (uint64_t)trees->trees), trees, gains);
        grower_add_leaves(growing, trees, sums);
    }
    return OK;
}

static status check(const learner_settings *with) {
    return with->grower == GROWER_XGBOOST ? xgboost_check() : OK;
}

static status fit(const examples *data, const learner_settings *with, uint64_t seed, parts *weights,
                  double *gains) {
    SCRATCH(scratch);
    TRY(memory_require(data->count * (data->inputs + 16.0), "boosting"));
    binned coded = binned_examples(scratch, data, with->bins);
    loss to_lower;
    TRY(new_loss(scratch, data, with->objective, &coded, &to_lower));
    forest trees = forest_new(scratch, &coded.bins, (int32_t)with->trees, (int)with->depth);
    TRY((with->grower == GROWER_XGBOOST ? grow_by_xgboost : grow_here)(&to_lower, &coded, with,
                                                                       seed, &trees, gains));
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
    .check = check,
    .fit = fit,
    .load = forest_learner_load,
    .predict = predict,
};
