/* ngcf: neural graph collaborative filtering (Wang et al. 2019). */

#include "filters/models/graph/convolution.h"
#include "filters/nn/operations.h"

extern const model_kind ngcf_model;

static const option options[] = {
    CONVOLUTION_OPTIONS(64, 0.4, 0.2),
    OPTION_REAL(convolution_settings, message_dropout, 0.1, .max = 0.9,
                .help = "share of each layer's numbers that are zeroed in a training step"),
    {0},
};

static nn_value *side_by_side(nn_value *const *layers, int count) {
    nn_value *scaled[MOST_LAYERS + 1] = {layers[0]};
    for (int at = 1; at < count; at++)
        scaled[at] = nn_normalize(layers[at]);
    return nn_concatenate(scaled, count);
}

const convolution_design ngcf_design = {
    .kind = &ngcf_model,
    .interacts = true,
    .combine = side_by_side,
    .warmth = 1.8,
    .cooling = 0.25,
    .defaults[OBJECTIVE_SOFTMAX] =
        {.learning_rate = 0.04, .l2 = 0.01, .negatives = 128, .steps_per_epoch = 8, .epochs = 25},
    .defaults[OBJECTIVE_BPR] =
        {.learning_rate = 0.005, .l2 = 1e-4, .negatives = 1, .steps_per_epoch = 8, .epochs = 100},
};

CONVOLUTION_CALLBACKS(ngcf_design)

const model_kind ngcf_model = {
    .name = "ngcf",
    .summary = "Learn user and item vectors with a graph neural network",
    .details = "As lightgcn, with the same options and input ports, but each layer passes a node's "
               "vector, the sum that it "
               "receives and their element-wise product through learned weights. The layers are "
               "scaled to length 1 and "
               "scored side by side, so (layers + 1) x factors is at most 1,024. It is slower than "
               "lightgcn, and usually less accurate.",
    .options = options,
    CONVOLUTION_KIND,
};
