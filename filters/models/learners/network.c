/* network: one hidden layer of sigmoid units over standardised inputs, fitted to the cross-entropy.
 *
 * A missing value counts as its input's mean. An input that had gaps in training gets a second
 * column, which is 1 where it is missing. */

#include "filters/math/standard.h"
#include "filters/models/learners/learner.h"
#include "filters/nn/loop.h"
#include "filters/nn/operations.h"

#include <math.h>
#include <sys/param.h>

enum {
    LARGEST_BATCH = 1024,
    LEAST_BATCHES = 16, /* in an epoch, if there are that many examples */
    LEAST_STEPS = 2000,
    LEAST_EPOCHS = 3,
    MOST_EPOCHS = 200,
    ROWS_AT_ONCE = 512,
    PROBED_ROWS = 2048,
};

typedef struct {
    standard_scale scale;
    nn_network *network;
    nn_layer hidden;
    nn_layer output;
    const examples *data; /* while it trains */
} perceptron;

static void declare(perceptron *self, nn_network *network, int32_t units) {
    self->network = network;
    self->hidden = nn_layer_new(network, "hidden", standard_width(&self->scale), units);
    self->output = nn_layer_new(network, "output", units, 1);
}

/* columns: [count, standard_width] */
static nn_value *forward(const perceptron *self, nn_tape *tape, const float *columns, int32_t count,
                         activation last) {
    nn_value *input = nn_input(tape, columns, count, standard_width(&self->scale));
    return nn_dense(nn_dense(input, self->hidden, ACTIVATION_SIGMOID), self->output, last);
}

static nn_value *loss(void *context, nn_tape *tape, nn_batch *batch) {
    const perceptron *self = context;
    float *columns = NN_NEW(tape, float, (int64_t)batch->count *standard_width(&self->scale));
    float *targets = NN_NEW(tape, float, batch->count);
    standard_apply(&self->scale, self->data->values, batch->examples, batch->count, columns);
    for (int32_t at = 0; at < batch->count; at++)
        targets[at] = self->data->labels[batch->examples[at]];
    return nn_logit_cross_entropy(forward(self, tape, columns, batch->count, ACTIVATION_NONE),
                                  targets);
}

static void score(const perceptron *self, arena *scratch, const float *values, int32_t count,
                  float *probabilities) {
    arena *memory = arena_new(scratch);
    nn_tape *tape = nn_tape_new(memory, self->network, NN_SCORING, 1);
    float *columns = NEW(memory, float, (int64_t)ROWS_AT_ONCE *standard_width(&self->scale));
    for (int64_t first = 0; first < count; first += ROWS_AT_ONCE) {
        int32_t rows = (int32_t)MIN(ROWS_AT_ONCE, count - first);
        nn_tape_reset(tape, 0);
        standard_apply(&self->scale, values + first * self->scale.inputs, NULL, rows, columns);
        const float *results = forward(self, tape, columns, rows, ACTIVATION_SIGMOID)->values;
        /* Weights from a damaged file can overflow. */
        for (int32_t row = 0; row < rows; row++)
            probabilities[first + row] = isnan(results[row]) ? 0 : results[row];
    }
    arena_destroy(memory);
}

/* How far the predictions for some examples move when an input takes another example's value. */
static void probe_inputs(const perceptron *self, const examples *data, double *gains) {
    SCRATCH(scratch);
    int64_t inputs = data->inputs;
    int32_t count = MIN(PROBED_ROWS, data->count);
    float *values = NEW(scratch, float, count *inputs);
    float *kept = NEW(scratch, float, count);
    float *before = NEW(scratch, float, count);
    float *after = NEW(scratch, float, count);
    generator draws = {0};
    for (int64_t row = 0; row < count; row++)
        memcpy(values + row * inputs,
               data->values + random_below(&draws, (uint64_t)data->count) * inputs,
               (size_t)inputs * sizeof(float));
    score(self, scratch, values, count, before);
    for (int64_t input = 0; input < inputs; input++) {
        for (int64_t row = 0; row < count; row++)
            kept[row] = values[row * inputs + input];
        for (int64_t row = 0; row < count; row++)
            values[row * inputs + input] = kept[(row + 1) % count];
        score(self, scratch, values, count, after);
        for (int64_t row = 0; row < count; row++) {
            gains[input] += fabsf(after[row] - before[row]);
            values[row * inputs + input] = kept[row];
        }
    }
}

/* The rate falls to 0, which averages away the noise of batches that hold few positives. */
static nn_settings plan(int32_t count) {
    int64_t batch = MAX(1, MIN(LARGEST_BATCH, count / LEAST_BATCHES));
    return (nn_settings){.epochs = MAX(LEAST_EPOCHS, MIN(MOST_EPOCHS, LEAST_STEPS * batch / count)),
                         .batch = batch,
                         .learning_rate = 0.03,
                         .l2 = 0.01,
                         .optimizer = NN_ADAMW};
}

static status fit(const examples *data, const learner_settings *with, uint64_t seed, parts *weights,
                  double *gains) {
    SCRATCH(scratch);
    perceptron self = {.scale = standard_fit(scratch, data->values, data->count, data->inputs),
                       .data = data};
    declare(&self, nn_network_new(parts_arena(weights), seed), (int32_t)with->hidden);
    /* Otherwise the units saturate in their rush to predict that positives are rare. */
    self.output.bias->values[0] = examples_log_odds(data);
    nn_lesson lesson = {.network = self.network,
                        .examples = data->count,
                        .seed = seed,
                        .context = &self,
                        .loss = loss,
                        .least_share = ROWS_AT_ONCE,
                        .pace = nn_pace_linear};
    nn_settings steps = plan(data->count);
    TRY(nn_train(&lesson, &steps, NULL));
    probe_inputs(&self, data, gains);
    standard_put(weights, &self.scale);
    nn_network_put(self.network, weights);
    return OK;
}

static status load(arena *memory, learner *self, const parts *weights) {
    perceptron *state = NEW(memory, perceptron, 1);
    const tensor *bias;
    self->state = state;
    TRY(standard_get(weights, self->inputs, &state->scale));
    TRY(parts_get(weights, "hidden/bias", ELEMENT_F32, SHAPE(1, ANY_LENGTH), &bias));
    if (tensor_count(bias) < 1 || tensor_count(bias) > MOST_UNITS)
        return refuse("part '%s' must have from 1 to %d units", bias->name, MOST_UNITS);
    declare(state, nn_network_open(memory, weights), (int32_t)tensor_count(bias));
    return nn_network_check(state->network);
}

static void predict(const learner *self, arena *scratch, const float *values, int32_t count,
                    float *probabilities) {
    score(self->state, scratch, values, count, probabilities);
}

const learner_kind network_learner = {
    .name = "network",
    .fit = fit,
    .load = load,
    .predict = predict,
};
