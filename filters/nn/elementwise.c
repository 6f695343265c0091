/* Operations that take each number by itself. */

#include "filters/math/floats.h"
#include "filters/nn/extend.h"
#include "filters/nn/operations.h"

#include <assert.h>

static nn_value *apply_to_pair(const nn_operation *operation, nn_value *left, nn_value *right,
                               void *state) {
    assert(left->rows == right->rows && left->width == right->width);
    return nn_apply(operation, left->rows, left->width, NN_INPUTS(left, right), state);
}

static void pass_scaled(const nn_value *self, nn_rows part, nn_value *input, float factor) {
    if (input->learns)
        floats_scale(nn_slope(input, part.first), nn_slope(self, part.first), factor,
                     nn_size(self, part), input->begun);
}

static void activate_forward(nn_value *self, nn_rows part) {
    activation_apply(*(activation *)self->state, nn_row(self, part.first),
                     nn_row(self->inputs[0], part.first), nn_size(self, part));
}

static void activate_backward(nn_value *self, nn_rows part) {
    const nn_value *known = self->operation->reads_result ? self : self->inputs[0];
    activation_chain(*(activation *)self->state, nn_slope(self, part.first),
                     nn_row(known, part.first), nn_size(self, part));
    pass_scaled(self, part, self->inputs[0], 1);
}

nn_value *nn_activate(nn_value *input, activation kind) {
    static const nn_operation by_result = {activate_forward, activate_backward,
                                           .reads_result = true};
    static const nn_operation by_input = {activate_forward, activate_backward,
                                          .reads_inputs = true};
    if (kind == ACTIVATION_NONE)
        return input;
    return nn_apply(kind == ACTIVATION_GELU ? &by_input : &by_result, input->rows, input->width,
                    NN_INPUTS(input), NN_STATE(input->tape, activation, kind));
}

static void add_forward(nn_value *self, nn_rows part) {
    floats_blend(nn_row(self, part.first), nn_row(self->inputs[0], part.first), 1,
                 nn_row(self->inputs[1], part.first), *(float *)self->state, nn_size(self, part),
                 false);
}

static void add_backward(nn_value *self, nn_rows part) {
    pass_scaled(self, part, self->inputs[0], 1);
    pass_scaled(self, part, self->inputs[1], *(float *)self->state);
}

nn_value *nn_add_scaled(nn_value *left, nn_value *right, float factor) {
    static const nn_operation addition = {add_forward, add_backward};
    return apply_to_pair(&addition, left, right, NN_STATE(left->tape, float, factor));
}

nn_value *nn_add(nn_value *left, nn_value *right) {
    return nn_add_scaled(left, right, 1);
}

static void multiply_forward(nn_value *self, nn_rows part) {
    floats_multiply(nn_row(self, part.first), nn_row(self->inputs[0], part.first),
                    nn_row(self->inputs[1], part.first), nn_size(self, part), false);
}

static void multiply_backward(nn_value *self, nn_rows part) {
    for (int side = 0; side < 2; side++) {
        nn_value *input = self->inputs[side];
        if (input->learns)
            floats_multiply(nn_slope(input, part.first), nn_slope(self, part.first),
                            nn_row(self->inputs[1 - side], part.first), nn_size(self, part),
                            input->begun);
    }
}

nn_value *nn_multiply(nn_value *left, nn_value *right) {
    static const nn_operation product = {multiply_forward, multiply_backward, .reads_inputs = true};
    return apply_to_pair(&product, left, right, NULL);
}

static void scale_forward(nn_value *self, nn_rows part) {
    floats_scale(nn_row(self, part.first), nn_row(self->inputs[0], part.first),
                 *(float *)self->state, nn_size(self, part), false);
}

static void scale_backward(nn_value *self, nn_rows part) {
    pass_scaled(self, part, self->inputs[0], *(float *)self->state);
}

nn_value *nn_scale(nn_value *input, float factor) {
    static const nn_operation scaling = {scale_forward, scale_backward};
    return nn_apply(&scaling, input->rows, input->width, NN_INPUTS(input),
                    NN_STATE(input->tape, float, factor));
}

static void dropout_forward(nn_value *self, nn_rows part) {
    floats_drop(nn_row(self, part.first), nn_row(self->inputs[0], part.first),
                *(dropout_mask *)self->state, (int64_t)part.first * self->width,
                nn_size(self, part), false);
}

static void dropout_backward(nn_value *self, nn_rows part) {
    nn_value *input = self->inputs[0];
    floats_drop(nn_slope(input, part.first), nn_slope(self, part.first),
                *(dropout_mask *)self->state, (int64_t)part.first * self->width,
                nn_size(self, part), input->begun);
}

nn_value *nn_dropout(nn_value *input, double rate) {
    static const nn_operation dropout = {dropout_forward, dropout_backward};
    nn_tape *tape = input->tape;
    assert(rate >= 0 && (float)rate < 1);
    if (rate == 0 || nn_tape_mode(tape) == NN_SCORING)
        return input;
    return nn_apply(&dropout, input->rows, input->width, NN_INPUTS(input),
                    NN_STATE(tape, dropout_mask, .seed = nn_draw(tape), .rate = (float)rate));
}
