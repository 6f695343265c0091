/* An orthogonal matrix that any optimiser can learn, since no step can leave it otherwise. */

#include "filters/math/layers/rotation.h"
#include "filters/nn/extend.h"
#include "filters/nn/operations.h"

#include <assert.h>

static void orthogonal_forward(nn_value *self, nn_rows all) {
    rotation_cayley(self->values, self->inputs[0]->values, all.end);
}

static void orthogonal_backward(nn_value *self, nn_rows all) {
    nn_value *input = self->inputs[0];
    float *room = NN_NEW(self->tape, float, 2 * nn_size(self, all));
    rotation_cayley_slopes(input->gradient, self->values, self->gradient, all.end, room,
                           input->begun);
    nn_scratch_free(self->tape, room);
}

nn_value *nn_orthogonal(nn_value *free) {
    static const nn_operation operation = {orthogonal_forward, orthogonal_backward,
                                           .reads_result = true, .whole_forward = true,
                                           .whole_backward = true};
    assert(free->rows == free->width);
    return nn_apply(&operation, free->rows, free->width, NN_INPUTS(free), NULL);
}
