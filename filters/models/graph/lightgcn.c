/* lightgcn: graph convolution with nothing but propagation (He et al. 2020). */

#include "filters/models/graph/convolution.h"
#include "filters/nn/operations.h"

extern const model_kind lightgcn_model;

/* Its validation figure rises until the learning rate has fallen to 0, so nothing is held out. */
static const option options[] = {CONVOLUTION_OPTIONS(128, 0.55, 0), {0}};

static nn_value *mean_of(nn_value *const *layers, int count) {
    nn_value *sum = layers[0];
    for (int at = 1; at < count; at++)
        sum = nn_add(sum, layers[at]);
    return nn_release_between(layers[count - 1], nn_scale(sum, 1.0F / (float)count));
}

const convolution_design lightgcn_design = {
    .kind = &lightgcn_model,
    .combine = mean_of,
    .warmth = 3.5,
    .cooling = 1.0 / 3,
    .defaults[OBJECTIVE_SOFTMAX] =
        {.learning_rate = 0.05, .l2 = 0.01, .negatives = 256, .steps_per_epoch = 8, .epochs = 40},
    .defaults[OBJECTIVE_BPR] =
        {.learning_rate = 0.02, .l2 = 1e-4, .negatives = 1, .steps_per_epoch = 8, .epochs = 200},
};

CONVOLUTION_CALLBACKS(lightgcn_design)

const model_kind lightgcn_model = {
    .name = "lightgcn",
    .summary = "Learn user and item vectors that are smoothed over the user-item graph",
    .details = "Each user and item has a learned vector. A layer replaces every vector by the "
               "weighted sum of its "
               "neighbours', and the mean over all layers is scored. Every step passes over the "
               "whole graph, so unset, `batch` is an eighth of the liked pairs. "
               "`epochs`, `learning_rate`, `l2` and `negatives` then follow `loss`, and the stage "
               "prints them. With softmax, groups of users "
               "share their `negatives`, which are drawn from all items. A new user's vector is "
               "propagated from their history, without training.",
    .options = options,
    CONVOLUTION_KIND,
};
