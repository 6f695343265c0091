/* tree: one decision tree. Each node takes the binary split with the highest Pearson statistic
 *
 *     chi-square = n (a d - b c)^2 / ((a + b) (c + d) (a + c) (b + d))
 *
 * where a, b count the two labels on one side, and c, d on the other. It stays a leaf unless the
 * p-value, times the number of splits tried on that input (Bonferroni), is significant. */

#include "filters/models/learners/grower.h"

#include <math.h>

enum { POSITIVES, COUNT }; /* the two totals */

typedef struct {
    const learner_settings *with;
    double prior; /* the share of positives among all examples */
} lesson;

static cut choose(const void *context, const totals *by_code, int32_t codes, totals all) {
    const learner_settings *with = ((const lesson *)context)->with;
    double variance = all[POSITIVES] * (all[COUNT] - all[POSITIVES]) / (all[COUNT] * all[COUNT]);
    totals below = {0};
    int tried = 0;
    cut best = {0};
    for (int32_t code = 0; code < codes && variance > 0; below += by_code[code++]) {
        double above = all[COUNT] - below[COUNT];
        if (by_code[code][COUNT] == 0 || fmin(below[COUNT], above) < (double)with->leaf_examples)
            continue;
        double cross = below[POSITIVES] * all[COUNT] - all[POSITIVES] * below[COUNT]; /* ad - bc */
        double fall = cross * cross / (all[COUNT] * below[COUNT] * above); /* in squared error */
        tried++;
        if (fall > best.gain)
            best = (cut){.code = code, .merit = fall / variance, .gain = fall};
    }
    double p_value = fmin(1, tried * erfc(sqrt(best.merit / 2)));
    return p_value <= with->significance ? best : (cut){0};
}

/* As if each leaf held one more example, an average one. */
static float leaf_value(const void *context, totals all) {
    return (float)((all[POSITIVES] + ((const lesson *)context)->prior) / (all[COUNT] + 1));
}

static status fit(const examples *data, const learner_settings *with, uint64_t seed, parts *weights,
                  double *gains) {
    (void)seed;
    SCRATCH(scratch);
    TRY(memory_require(data->count * (data->inputs + 10.0), "growing a tree"));
    binned coded = binned_examples(scratch, data, with->bins);
    float *labels = NEW(scratch, float, data->count);
    float *ones = NEW(scratch, float, data->count);
    for (int32_t row = 0; row < data->count; row++) {
        labels[row] = data->labels[row];
        ones[row] = 1;
    }
    lesson context = {with, (double)examples_positives(data) / data->count};
    criterion rules = {choose, leaf_value, &context, (int)with->depth};
    forest grown = forest_new(scratch, &coded.bins, 1, rules.depth);
    TRY(grow_tree(&coded, rules, labels, ones, &grown, gains));
    forest_put(weights, &grown);
    return OK;
}

static status load(arena *memory, learner *self, const parts *weights) {
    TRY(forest_learner_load(memory, self, weights));
    const forest *grown = self->state;
    if (grown->trees != 1)
        return refuse("the learner 'tree' has %d trees", grown->trees);
    for (int32_t leaf = 0; leaf <= grown->starts[1]; leaf++)
        if (grown->leaves[leaf] < 0 || grown->leaves[leaf] > 1)
            return refuse("a leaf of the learner 'tree' is not a probability");
    return OK;
}

const learner_kind tree_learner = {
    .name = "tree",
    .fit = fit,
    .load = load,
    .predict = forest_learner_sums,
};
