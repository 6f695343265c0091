/* Operations that keep numbers in their order, and change only where rows begin. */

#include "filters/math/floats.h"
#include "filters/nn/extend.h"
#include "filters/nn/operations.h"

#include <assert.h>

static void pour_forward(nn_value *self, nn_rows all) {
    (void)all;
    float *out = self->values;
    for (int at = 0; at < self->input_count; out += nn_whole_size(self->inputs[at++]))
        floats_scale(out, self->inputs[at]->values, 1, nn_whole_size(self->inputs[at]), false);
}

static void pour_backward(nn_value *self, nn_rows all) {
    (void)all;
    const float *slopes = self->gradient;
    for (int at = 0; at < self->input_count; slopes += nn_whole_size(self->inputs[at++])) {
        nn_value *input = self->inputs[at];
        if (input->learns)
            floats_scale(input->gradient, slopes, 1, nn_whole_size(input), input->begun);
    }
}

nn_value *nn_pour(nn_value *const *inputs, int count, int32_t width) {
    static const nn_operation pouring = {pour_forward, pour_backward, .whole_forward = true,
                                         .whole_backward = true};
    assert(count >= 1 && count <= NN_MOST_INPUTS);
    nn_value *listed[NN_MOST_INPUTS + 1] = {0};
    int64_t size = 0;
    for (int at = 0; at < count; at++) {
        listed[at] = inputs[at];
        size += nn_whole_size(inputs[at]);
    }
    assert(size % width == 0);
    if (count == 1 && inputs[0]->width == width)
        return inputs[0];
    return nn_apply(&pouring, (int32_t)(size / width), width, listed, NULL);
}
