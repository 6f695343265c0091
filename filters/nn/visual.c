/* From pictures to a visual sequence. */

#include "filters/math/layers/windows.h"
#include "filters/nn/extend.h"
#include "filters/nn/sight.h"

#include <assert.h>
#include <math.h>
#include <sys/param.h>

enum { KERNELS, BIAS };
enum { SLOPE_COST = 8 }; /* of one result, in passes over a number */

typedef struct {
    nn_sequences packed;
    int32_t side;
    int32_t longest;
    float *pictures;  /* [packed.count, picture_size], normalised */
    uint8_t *winners; /* [tokens, width] */
} view;

nn_convolution nn_convolution_new(nn_network *network, const char *name, int32_t side,
                                  int32_t maps) {
    assert(side >= NN_SMALLEST_PICTURE);
    nn_convolution self = {side, windows_pooled(side) * windows_pooled(side)};
    /* The deviation that PyTorch starts with. */
    self.kernels = nn_parameter_new(network, text_format(network->memory, "%s/kernels", name), maps,
                                    WINDOW, 0, 1 / sqrt(3 * WINDOW));
    self.bias = nn_row_new(network, name, "bias", maps, 0);
    return self;
}

static int64_t picture_size(int32_t side) {
    return (int64_t)side * side * 3 + WINDOW_PADDING;
}

/* Those of one sequence's picture that give the rows first .. end). */
static windows windows_for(const nn_value *self, int32_t sequence, int32_t first, int32_t end) {
    const view *state = self->state;
    return (windows){state->side, state->pictures + sequence * picture_size(state->side),
                     end - first, state->winners + (int64_t)first * self->width};
}

static void visual_forward(nn_value *self, nn_rows part) {
    nn_sequences packed = ((view *)self->state)->packed;
    for (int32_t sequence = 0; sequence < packed.count; sequence++) {
        int32_t first = MAX(part.first, packed.starts[sequence]);
        int32_t end = MIN(part.end, packed.starts[sequence + 1]);
        if (first >= end)
            continue;
        int32_t map = first - packed.starts[sequence];
        windows own = windows_for(self, sequence, first, end);
        windows_apply(&own, nn_row(self->inputs[KERNELS], map), self->inputs[BIAS]->values + map,
                      nn_row(self, first));
    }
}

/* `part` is maps, so no two threads add to one kernel. */
static void maps_backward(nn_value *self, nn_rows part) {
    nn_sequences packed = ((view *)self->state)->packed;
    const nn_value *kernels = self->inputs[KERNELS];
    const nn_value *bias = self->inputs[BIAS];
    for (int32_t sequence = 0; sequence < packed.count; sequence++) {
        int32_t first = packed.starts[sequence] + part.first;
        int32_t end = MIN(packed.starts[sequence] + part.end, packed.starts[sequence + 1]);
        if (first >= end)
            continue;
        windows own = windows_for(self, sequence, first, end);
        windows_slopes(&own, nn_slope(self, first),
                       kernels->learns ? nn_slope(kernels, part.first) : NULL,
                       bias->learns ? bias->gradient + part.first : NULL);
    }
}

static void visual_backward(nn_value *self, nn_rows all) {
    for (int at = KERNELS; at <= BIAS; at++)
        if (self->inputs[at]->learns)
            nn_sums(self->inputs[at]);
    nn_spread(self, maps_backward, ((view *)self->state)->longest, SLOPE_COST * nn_size(self, all));
}

nn_value *nn_visual_sequence(nn_tape *tape, const uint8_t *const *pictures, nn_sequences packed,
                             nn_convolution layer) {
    static const nn_operation seeing = {visual_forward, visual_backward, .whole_backward = true};
    int32_t tokens = packed.starts[packed.count];
    int64_t size = picture_size(layer.side);
    view *state = NN_STATE(tape, view, .packed = packed, .side = layer.side,
                           .pictures = NN_NEW(tape, float, packed.count *size),
                           .winners = NN_NEW(tape, uint8_t, (int64_t)tokens * layer.width));
    for (int32_t at = 0; at < packed.count; at++) {
        state->longest = MAX(state->longest, packed.starts[at + 1] - packed.starts[at]);
        windows_normalize(state->pictures + at * size, pictures[at], layer.side);
        state->pictures[(at + 1) * size - WINDOW_PADDING] = 0;
    }
    assert(state->longest <= layer.kernels->rows);
    nn_value *result =
        nn_apply(&seeing, tokens, layer.width,
                 NN_INPUTS(nn_use(tape, layer.kernels), nn_use(tape, layer.bias)), state);
    if (!result->learns) {
        nn_scratch_free(tape, state->pictures);
        nn_scratch_free(tape, state->winners);
    }
    return result;
}
