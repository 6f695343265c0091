/* Attention within sequences of two tokens, for which nn_attention's matrix products are too small.
 */

#include "filters/math/layers/couples.h"

#include "filters/math/floats.h"
#include "filters/nn/extend.h"
#include "filters/nn/operations.h"

#include <assert.h>

static void couples_forward(nn_value *self, nn_rows all) {
    (void)all;
    couples_attend(self->state, self->values);
}

static void couples_backward(nn_value *self, nn_rows all) {
    nn_value *input = self->inputs[0];
    if (!input->begun) {
        couples_slopes(self->state, self->gradient, input->gradient);
        return;
    }
    float *slopes = NN_NEW(self->tape, float, nn_size(input, all));
    couples_slopes(self->state, self->gradient, slopes);
    floats_scale(input->gradient, slopes, 1, nn_size(input, all), true);
    nn_scratch_free(self->tape, slopes);
}

nn_value *nn_couple_attention(nn_value *tokens, int heads) {
    static const nn_operation operation = {couples_forward, couples_backward, .reads_inputs = true,
                                           .whole_forward = true, .whole_backward = true};
    assert(tokens->rows % 2 == 0 && tokens->width % (3 * heads) == 0);
    nn_tape *tape = tokens->tape;
    int32_t width = tokens->width / 3;
    float *weights = NN_NEW(tape, float, (int64_t)tokens->rows *heads);
    return nn_apply(
        &operation, tokens->rows, width, NN_INPUTS(tokens),
        NN_STATE(tape, couples, tokens->rows / 2, heads, width / heads, tokens->values, weights));
}
