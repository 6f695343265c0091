/* Layer and batch normalisation. With z = (x - mean) / deviation and g = gain dy, both have
 * dx = (g - mean(g) - z mean(g z)) / deviation: over a row in one, over a column in the other. */

#include "filters/math/floats.h"
#include "filters/math/layers/layer_norm.h"
#include "filters/nn/ledger.h"
#include "filters/nn/operations.h"

#include <assert.h>
#include <math.h>

#define RUNNING_RATE 0.1F

/* The inputs are the rows, the gain and the bias. */
typedef struct {
    nn_norm norm;
    float *standard; /* [rows, width]: z; NULL when scoring, which finds it in place */
    float *scales;   /* 1 / deviation of each row, or each column */
} norm_state;

static float *standard_row(const nn_value *self, int64_t row) {
    float *standard = ((norm_state *)self->state)->standard;
    return standard ? standard + row * self->width : nn_row(self, row);
}

static void finish_row(nn_value *self, int32_t row) {
    floats_multiply_add(nn_row(self, row), standard_row(self, row), self->inputs[1]->values,
                        self->inputs[2]->values, self->width);
}

static nn_value *normalized(const nn_operation *operation, nn_value *input, nn_norm norm,
                            int32_t scales) {
    nn_tape *tape = input->tape;
    assert(input->width == norm.gain->width);
    norm_state *state = NN_STATE(tape, norm_state, norm, .scales = NN_NEW(tape, float, scales));
    if (tape->mode == NN_TRAINING)
        state->standard = NN_NEW(tape, float, nn_whole_size(input));
    return nn_apply(operation, input->rows, input->width,
                    NN_INPUTS(input, nn_use(tape, norm.gain), nn_use(tape, norm.bias)), state);
}

/* Adds up dy z and dy by column, where there is somewhere to put them. */
static void sum_columns(const nn_value *self, float *gain_sums, float *bias_sums) {
    if (gain_sums)
        floats_add_row_products(gain_sums, self->gradient, standard_row(self, 0), self->rows,
                                self->width);
    if (bias_sums)
        floats_add_rows(bias_sums, self->gradient, self->rows, self->width);
}

static layer_norm rows_of(const nn_value *self, nn_rows part) {
    return (layer_norm){.rows = part.end - part.first,
                        .width = self->width,
                        .gain = self->inputs[1]->values,
                        .standard = standard_row(self, part.first),
                        .scales = ((norm_state *)self->state)->scales + part.first};
}

static void layer_forward(nn_value *self, nn_rows part) {
    layer_norm rows = rows_of(self, part);
    layer_norm_apply(&rows, nn_row(self->inputs[0], part.first), self->inputs[2]->values,
                     ((norm_state *)self->state)->norm.epsilon, nn_row(self, part.first));
}

static void layer_rows_backward(nn_value *self, nn_rows part) {
    nn_value *input = self->inputs[0];
    layer_norm rows = rows_of(self, part);
    layer_norm_slopes(&rows, nn_slope(self, part.first), nn_slope(input, part.first), input->begun);
}

static void layer_backward(nn_value *self, nn_rows all) {
    nn_value *gain = self->inputs[1];
    nn_value *bias = self->inputs[2];
    sum_columns(self, gain->learns ? nn_sums(gain) : NULL, bias->learns ? nn_sums(bias) : NULL);
    if (self->inputs[0]->learns)
        nn_spread(self, layer_rows_backward, all.end, 4 * nn_size(self, all));
    nn_scratch_free(self->tape, ((norm_state *)self->state)->standard);
}

nn_value *nn_layer_norm(nn_value *input, nn_norm norm) {
    static const nn_operation operation = {layer_forward, layer_backward, .whole_backward = true};
    return normalized(&operation, input, norm, input->rows);
}

static void centre(nn_value *self, const float *means) {
    for (int32_t row = 0; row < self->rows; row++)
        floats_blend(standard_row(self, row), nn_row(self->inputs[0], row), 1, means, -1,
                     self->width, false);
}

/* Centres the columns and gives their variances. The running variance is the unbiased one. */
static const float *measure_columns(nn_value *self) {
    const nn_norm *norm = &((norm_state *)self->state)->norm;
    int32_t width = self->width;
    float rows = (float)self->rows;
    float *means = NN_ZEROS(self->tape, float, width);
    float *variances = NN_ZEROS(self->tape, float, width);
    floats_add_rows(means, self->inputs[0]->values, self->rows, width);
    floats_scale(means, means, 1 / rows, width, false);
    centre(self, means);
    for (int32_t row = 0; row < self->rows; row++)
        floats_multiply(variances, standard_row(self, row), standard_row(self, row), width, true);
    floats_scale(variances, variances, 1 / rows, width, false);
    if (self->tape->follower || self->rows < 2)
        return variances;
    float *running = norm->mean->values;
    floats_blend(running, running, 1 - RUNNING_RATE, means, RUNNING_RATE, width, false);
    running = norm->variance->values;
    floats_blend(running, running, 1 - RUNNING_RATE, variances, RUNNING_RATE * rows / (rows - 1),
                 width, false);
    return variances;
}

static void batch_forward(nn_value *self, nn_rows all) {
    const norm_state *state = self->state;
    const float *variances = state->norm.variance->values;
    if (self->tape->mode == NN_TRAINING)
        variances = measure_columns(self);
    else
        centre(self, state->norm.mean->values);
    for (int32_t at = 0; at < self->width; at++)
        state->scales[at] = 1 / sqrtf(variances[at] + state->norm.epsilon);
    for (int32_t row = 0; row < all.end; row++) {
        float *standard = standard_row(self, row);
        floats_multiply(standard, standard, state->scales, self->width, false);
        finish_row(self, row);
    }
}

static void batch_backward(nn_value *self, nn_rows all) {
    const norm_state *state = self->state;
    nn_value *input = self->inputs[0];
    int32_t width = self->width;
    float *sums[] = {NN_ZEROS(self->tape, float, width), NN_ZEROS(self->tape, float, width)};
    sum_columns(self, sums[0], sums[1]);
    for (int at = 0; at < 2; at++) {
        nn_value *parameter = self->inputs[1 + at];
        if (parameter->learns)
            floats_scale(parameter->gradient, sums[at], 1, width, parameter->begun);
        floats_scale(sums[at], sums[at], -1 / (float)self->rows, width, false);
    }
    floats_multiply(state->scales, state->scales, self->inputs[1]->values, width, false);
    for (int32_t row = 0; input->learns && row < all.end; row++) {
        float *standard = standard_row(self, row);
        floats_multiply_add(standard, standard, sums[0], sums[1], width);
        floats_scale(standard, nn_slope(self, row), 1, width, true);
        floats_multiply(nn_slope(input, row), standard, state->scales, width, input->begun);
    }
    nn_scratch_free(self->tape, state->standard);
}

nn_value *nn_batch_norm(nn_value *input, nn_norm norm) {
    static const nn_operation operation = {batch_forward, batch_backward, .whole_forward = true,
                                           .whole_backward = true};
    return normalized(&operation, input, norm, input->width);
}
