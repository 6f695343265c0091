/* One row for each graph. */

#include "filters/math/floats.h"
#include "filters/nn/extend.h"
#include "filters/nn/graphs.h"

#include <assert.h>

typedef struct {
    const int32_t *starts;
    nn_pooling how;
} pooling;

static nn_rows nodes_of(const nn_value *self, int32_t graph) {
    const int32_t *starts = ((const pooling *)self->state)->starts;
    return (nn_rows){starts[graph], starts[graph + 1]};
}

static float share_of(const nn_value *self, nn_rows nodes) {
    bool mean = ((const pooling *)self->state)->how == NN_POOL_MEAN;
    return mean && nodes.end > nodes.first ? 1 / (float)(nodes.end - nodes.first) : 1;
}

static void sum_forward(nn_value *self, nn_rows part) {
    memset(nn_row(self, part.first), 0, (size_t)nn_size(self, part) * sizeof(float));
    for (int32_t graph = part.first; graph < part.end; graph++) {
        nn_rows nodes = nodes_of(self, graph);
        for (int32_t node = nodes.first; node < nodes.end; node++)
            floats_scale(nn_row(self, graph), nn_row(self->inputs[0], node), share_of(self, nodes),
                         self->width, true);
    }
}

static void sum_backward(nn_value *self, nn_rows part) {
    nn_value *input = self->inputs[0];
    for (int32_t graph = part.first; graph < part.end; graph++) {
        nn_rows nodes = nodes_of(self, graph);
        for (int32_t node = nodes.first; node < nodes.end; node++)
            floats_scale(nn_slope(input, node), nn_slope(self, graph), share_of(self, nodes),
                         self->width, input->begun);
    }
}

static void max_forward(nn_value *self, nn_rows part) {
    memset(nn_row(self, part.first), 0, (size_t)nn_size(self, part) * sizeof(float));
    for (int32_t graph = part.first; graph < part.end; graph++) {
        nn_rows nodes = nodes_of(self, graph);
        for (int32_t node = nodes.first; node < nodes.end; node++) {
            const float *own = nn_row(self->inputs[0], node);
            floats_most(nn_row(self, graph), node > nodes.first ? nn_row(self, graph) : own, own,
                        self->width);
        }
    }
}

/* Nodes that tie for the most share its slope evenly, as in PyTorch. */
static void max_backward(nn_value *self, nn_rows part) {
    nn_value *input = self->inputs[0];
    for (int32_t graph = part.first; graph < part.end; graph++) {
        nn_rows nodes = nodes_of(self, graph);
        if (!input->begun)
            memset(nn_slope(input, nodes.first), 0, (size_t)nn_size(input, nodes) * sizeof(float));
        for (int32_t at = 0; at < self->width; at++) {
            float most = nn_row(self, graph)[at];
            int32_t ties = 0;
            for (int32_t node = nodes.first; node < nodes.end; node++)
                ties += nn_row(input, node)[at] == most;
            float slope = ties ? nn_slope(self, graph)[at] / (float)ties : 0;
            for (int32_t node = nodes.first; node < nodes.end; node++)
                nn_slope(input, node)[at] += slope * (float)(nn_row(input, node)[at] == most);
        }
    }
}

nn_value *nn_pool(nn_value *input, nn_sequences members, nn_pooling how) {
    static const nn_operation summing = {sum_forward, sum_backward};
    static const nn_operation maximum = {max_forward, max_backward, .reads_inputs = true,
                                         .reads_result = true};
    assert(members.starts[0] == 0 && members.starts[members.count] == input->rows);
    return nn_apply(how == NN_POOL_MAX ? &maximum : &summing, members.count, input->width,
                    NN_INPUTS(input), NN_STATE(input->tape, pooling, members.starts, how));
}
