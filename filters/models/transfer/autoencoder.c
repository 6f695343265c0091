#include "filters/models/transfer/autoencoder.h"

#include "filters/nn/loop.h"
#include "filters/nn/operations.h"

#include <sys/param.h>

enum { MOST_IN_EPOCH = 4096 };

static const nn_settings schedule = {.epochs = 20, .batch = 64, .learning_rate = 0.02};

typedef struct {
    const matrix *inputs;
    nn_layer encoder;
    nn_layer decoder;
} autoencoder;

/* Rows are drawn afresh, so that a short epoch serves any number of them. */
static nn_value *loss(void *context, nn_tape *tape, nn_batch *batch) {
    const autoencoder *self = context;
    const matrix *all = self->inputs;
    int32_t *rows = NN_NEW(tape, int32_t, batch->count);
    for (int32_t at = 0; at < batch->count; at++)
        rows[at] = (int32_t)random_below(&batch->draws, all->rows);
    nn_value *inputs =
        nn_gather(nn_input(tape, all->values, all->rows, all->width), rows, batch->count);
    nn_value *codes = nn_dense(inputs, self->encoder, ACTIVATION_TANH);
    return nn_squared_error(nn_dense(codes, self->decoder, ACTIVATION_NONE), inputs->values);
}

status autoencoder_fit(const matrix *inputs, nn_layer encoder, const char *curve, uint64_t seed) {
    SCRATCH(scratch);
    nn_network *network = nn_network_new(scratch, seed);
    autoencoder self = {.inputs = inputs};
    self.encoder = nn_layer_new(network, "encoder", inputs->width, encoder.weights->width);
    self.decoder = nn_layer_new(network, "decoder", encoder.weights->width, inputs->width);
    nn_lesson lesson = {.network = network,
                        .examples = MIN(MAX(inputs->rows, schedule.batch), MOST_IN_EPOCH),
                        .seed = seed,
                        .context = &self,
                        .loss = loss,
                        .pace = nn_pace_linear,
                        .curve = curve};
    TRY(nn_train(&lesson, &schedule, NULL));
    nn_parameter_copy(encoder.weights, self.encoder.weights);
    nn_parameter_copy(encoder.bias, self.encoder.bias);
    return OK;
}
