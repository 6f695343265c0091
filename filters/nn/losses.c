/* Operations that sum a matrix up in one number. */

#include "filters/math/floats.h"
#include "filters/math/vector.h"
#include "filters/nn/extend.h"
#include "filters/nn/operations.h"

#include <assert.h>
#include <math.h>

typedef struct {
    float factor; /* of the sum */
    const float *targets;
    float margin;
} terms;

static float one_over(int64_t count) {
    return count ? 1 / (float)count : 0;
}

static nn_value *total(const nn_operation *operation, nn_value *input, terms with) {
    terms *state = NN_NEW(input->tape, terms, 1);
    *state = with;
    return nn_apply(operation, 1, 1, NN_INPUTS(input), state);
}

static void put_total(nn_value *self, double sum) {
    self->values[0] = (float)(((terms *)self->state)->factor * sum);
}

/* What the loss gains with each term of the sum. */
static float term_slope(const nn_value *self) {
    return ((terms *)self->state)->factor * self->gradient[0];
}

#define LOSS(name)                                                                                 \
    {                                                                                              \
        name##_forward, name##_backward, .reads_inputs = true, .whole_forward = true,              \
                                         .whole_backward = true                                    \
    }

static void sum_forward(nn_value *self, nn_rows all) {
    (void)all;
    put_total(self, floats_sum(self->inputs[0]->values, nn_whole_size(self->inputs[0])));
}

static void sum_backward(nn_value *self, nn_rows all) {
    (void)all;
    nn_value *input = self->inputs[0];
    float *sums = nn_sums(input);
    floats_shift(sums, sums, 1, term_slope(self), nn_whole_size(input), false);
}

static const nn_operation summing = {sum_forward, sum_backward, .whole_forward = true,
                                     .whole_backward = true};

nn_value *nn_sum(nn_value *input) {
    return total(&summing, input, (terms){.factor = 1});
}

nn_value *nn_mean(nn_value *input) {
    return total(&summing, input, (terms){.factor = one_over(nn_whole_size(input))});
}

static void l2_forward(nn_value *self, nn_rows all) {
    (void)all;
    const nn_value *input = self->inputs[0];
    double sum = 0;
    for (int32_t row = 0; row < input->rows; row++)
        sum += vector_dot(nn_row(input, row), nn_row(input, row), input->width);
    put_total(self, sum);
}

static void l2_backward(nn_value *self, nn_rows all) {
    (void)all;
    nn_value *input = self->inputs[0];
    floats_scale(input->gradient, input->values, 2 * term_slope(self), nn_whole_size(input),
                 input->begun);
}

nn_value *nn_l2(nn_value *input, float factor) {
    static const nn_operation loss = LOSS(l2);
    return total(&loss, input, (terms){.factor = factor});
}

static void squared_forward(nn_value *self, nn_rows all) {
    (void)all;
    const nn_value *input = self->inputs[0];
    const float *targets = ((terms *)self->state)->targets;
    double sum = 0;
    for (int64_t at = 0; at < nn_whole_size(input); at++) {
        double error = (double)input->values[at] - targets[at];
        sum += error * error;
    }
    put_total(self, sum);
}

static void squared_backward(nn_value *self, nn_rows all) {
    (void)all;
    nn_value *input = self->inputs[0];
    float slope = 2 * term_slope(self);
    floats_blend(input->gradient, input->values, slope, ((terms *)self->state)->targets, -slope,
                 nn_whole_size(input), input->begun);
}

nn_value *nn_squared_error(nn_value *predictions, const float *targets) {
    static const nn_operation loss = LOSS(squared);
    return total(&loss, predictions, (terms){one_over(nn_whole_size(predictions)), targets});
}

/* -t log(sigmoid(x)) - (1 - t) log(1 - sigmoid(x)) = softplus(x) - t x */
static void logit_forward(nn_value *self, nn_rows all) {
    (void)all;
    const nn_value *input = self->inputs[0];
    const float *targets = ((terms *)self->state)->targets;
    double sum = activation_softplus_sum(input->values, nn_whole_size(input));
    for (int64_t at = 0; at < nn_whole_size(input); at++)
        sum -= (double)targets[at] * input->values[at];
    put_total(self, sum);
}

static void logit_backward(nn_value *self, nn_rows all) {
    (void)all;
    nn_value *input = self->inputs[0];
    float *chances = NN_NEW(self->tape, float, nn_whole_size(input));
    activation_apply(ACTIVATION_SIGMOID, chances, input->values, nn_whole_size(input));
    floats_blend(input->gradient, chances, term_slope(self), ((terms *)self->state)->targets,
                 -term_slope(self), nn_whole_size(input), input->begun);
    nn_scratch_free(self->tape, chances);
}

nn_value *nn_logit_cross_entropy(nn_value *logits, const float *targets) {
    static const nn_operation loss = LOSS(logit);
    return total(&loss, logits, (terms){one_over(nn_whole_size(logits)), targets});
}

static float clamped(float chance, float margin) {
    return chance < margin ? margin : chance > 1 - margin ? 1 - margin : chance;
}

static void chance_forward(nn_value *self, nn_rows all) {
    (void)all;
    const nn_value *input = self->inputs[0];
    const terms *with = self->state;
    double sum = 0;
    for (int64_t at = 0; at < nn_whole_size(input); at++) {
        float chance = clamped(input->values[at], with->margin);
        float target = with->targets[at];
        sum -= target > 0 ? target * logf(chance) : 0;
        sum -= target < 1 ? (1 - target) * logf(1 - chance) : 0;
    }
    put_total(self, sum);
}

static void chance_backward(nn_value *self, nn_rows all) {
    (void)all;
    nn_value *input = self->inputs[0];
    const terms *with = self->state;
    float *sums = nn_sums(input);
    float slope = term_slope(self);
    for (int64_t at = 0; at < nn_whole_size(input); at++) {
        float chance = input->values[at];
        if (clamped(chance, with->margin) == chance)
            sums[at] += slope * (chance - with->targets[at]) / (chance * (1 - chance));
    }
}

nn_value *nn_cross_entropy(nn_value *probabilities, const float *targets, float margin) {
    static const nn_operation loss = LOSS(chance);
    assert(1 - margin < 1 && margin < 0.5F);
    return total(&loss, probabilities,
                 (terms){one_over(nn_whole_size(probabilities)), targets, margin});
}
