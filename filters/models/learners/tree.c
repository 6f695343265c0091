/* tree: one decision tree. Each node takes the binary split with the highest Pearson statistic
 *
 *     chi-square = n (a d - b c)^2 / ((a + b) (c + d) (a + c) (b + d))
 *
 * where a, b count the two labels on one side, and c, d on the other. It stays a leaf unless the
 * p-value, times the number of splits tried on that input (Bonferroni), is significant. */

#include "filters/models/learners/grower.h"

static status fit(const examples *data, const learner_settings *with, uint64_t seed, parts *weights,
                  double *gains) {
    (void)seed;
    SCRATCH(scratch);
    TRY(memory_require(data->count * (data->inputs + 4.0), "growing a tree"));
    binned coded = binned_examples(scratch, data, with->bins);
    forest grown = forest_new(scratch, &coded.bins, 1, (int)with->depth);
    TRY(grow_tree(&coded, data->labels, with, &grown, gains));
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
