#include "filters/nn/encoder.h"

#include "filters/math/layers/quantized.h"

#include <assert.h>
#include <omp.h>

const char *const nn_precision_names[] = {"float32", "bfloat16", "int8", NULL};

static nn_parameter *zeros_new(nn_network *network, const char *owner, const char *name,
                               int32_t rows, int32_t width) {
    const char *path = text_format(network->memory, "%s/%s", owner, name);
    return nn_parameter_new(network, path, rows, width, 0, 0);
}

static nn_layer dense_new(nn_network *network, const char *owner, const char *name, int32_t inputs,
                          int32_t outputs) {
    const char *path = text_format(network->memory, "%s/%s", owner, name);
    nn_layer self = {.weights = zeros_new(network, path, "weights", inputs, outputs)};
    self.bias = nn_row_new(network, path, "bias", outputs, 0);
    return self;
}

static nn_norm norm_new(nn_network *network, const char *owner, const char *name, int32_t width,
                        double epsilon) {
    const char *path = text_format(network->memory, "%s/%s", owner, name);
    nn_norm self = nn_layer_norm_new(network, path, width);
    self.epsilon = (float)epsilon;
    return self;
}

static nn_encoder_layer layer_new(nn_network *network, const pretrained_sizes *of, int32_t number) {
    const char *name = text_format(network->memory, "encoder/%d", number);
    nn_encoder_layer self = {0};
    self.queries = dense_new(network, name, "queries", of->hidden, of->hidden);
    self.keys.weights = zeros_new(network, name, "keys/weights", of->hidden, of->hidden);
    self.values = dense_new(network, name, "values", of->hidden, of->hidden);
    self.output = dense_new(network, name, "output", of->hidden, of->hidden);
    self.attended = norm_new(network, name, "attended", of->hidden, of->epsilon);
    self.widen = dense_new(network, name, "widen", of->hidden, of->feed_forward);
    self.narrow = dense_new(network, name, "narrow", of->feed_forward, of->hidden);
    self.finished = norm_new(network, name, "finished", of->hidden, of->epsilon);
    return self;
}

nn_encoder *nn_encoder_new(nn_network *network, const pretrained_sizes *sizes) {
    nn_encoder *self = NEW(network->memory, nn_encoder, 1);
    int32_t width = sizes->embedding;
    self->sizes = *sizes;
    self->network = network;
    self->words = nn_table_new(network, "encoder/words", sizes->vocabulary, width, 0);
    self->positions = zeros_new(network, "encoder", "positions", sizes->positions, width);
    self->segments = zeros_new(network, "encoder", "segments", sizes->segments, width);
    self->embedded = norm_new(network, "encoder", "embedded", width, sizes->epsilon);
    if (width != sizes->hidden)
        self->projection = dense_new(network, "encoder", "projection", width, sizes->hidden);
    self->layers = NEW(network->memory, nn_encoder_layer, sizes->layers);
    for (int32_t at = 0; at < sizes->layers; at++)
        self->layers[at] = layer_new(network, sizes, at);
    self->end = network->count;
    return self;
}

/* The position in the network after the embeddings and so many layers. */
static int position_after(const nn_encoder *self, int32_t layers) {
    return layers < self->sizes.layers ? self->layers[layers].queries.weights->position : self->end;
}

void nn_encoder_freeze(nn_encoder *self, int32_t layers) {
    for (int at = self->words->position; at < position_after(self, layers); at++)
        self->network->parameters[at]->fixed = self->network->parameters[at]->frozen = true;
}

void nn_encoder_set_precision(nn_encoder *self, arena *memory, nn_precision precision,
                              int32_t first, int32_t end) {
    int start = position_after(self, first);
    int stop = position_after(self, end);
    arena *own[omp_get_max_threads()];
    for (int at = 0; at < COUNT_OF(own); at++)
        own[at] = precision == NN_INT8 ? arena_new(memory) : NULL;
#pragma omp parallel for schedule(dynamic) if (precision == NN_INT8)
    for (int at = start; at < stop; at++) {
        nn_parameter *each = self->network->parameters[at];
        bool rounds = precision == NN_INT8 && each->rows > 1 && each->rows <= QUANTIZED_DEEPEST;
        each->halves = precision != NN_FLOAT32;
        each->bytes =
            rounds ? quantized_new(own[omp_get_thread_num()], each->values, each->rows, each->width)
                   : NULL;
    }
}

nn_value *nn_encoder_embed(const nn_encoder *self, nn_tape *tape, const nn_tokens *tokens) {
    const int32_t *starts = tokens->packed.starts;
    int32_t count = starts[tokens->packed.count];
    int32_t *places = NN_NEW(tape, int32_t, count);
    for (int32_t sequence = 0; sequence < tokens->packed.count; sequence++)
        for (int32_t at = starts[sequence]; at < starts[sequence + 1]; at++)
            places[at] = at - starts[sequence];
    nn_value *words = nn_embed(tape, self->words, tokens->words, count);
    nn_value *x = nn_add(words, nn_embed(tape, self->segments, tokens->segments, count));
    x = nn_add(x, nn_embed(tape, self->positions, places, count));
    x = nn_dropout(nn_layer_norm(x, self->embedded), self->sizes.dropout);
    if (self->projection.weights)
        x = nn_dense(x, self->projection, ACTIVATION_NONE);
    nn_release_between(words, x);
    nn_release(words);
    return x;
}

/* norm(input + dropout(layer(change))) */
static nn_value *joined(const nn_encoder *self, nn_value *input, nn_value *change, nn_layer layer,
                        nn_norm norm) {
    change = nn_dropout(nn_dense(change, layer, ACTIVATION_NONE), self->sizes.dropout);
    return nn_layer_norm(nn_add(input, change), norm);
}

static nn_value *through_layer(const nn_encoder *self, const nn_encoder_layer *layer,
                               nn_value *input, nn_sequences packed, bool firsts) {
    nn_value *keys = nn_dense(input, layer->keys, ACTIVATION_NONE);
    nn_value *values = nn_dense(input, layer->values, ACTIVATION_NONE);
    if (firsts)
        input = nn_gather(input, packed.starts, packed.count);
    nn_value *queries = nn_dense(input, layer->queries, ACTIVATION_NONE);
    nn_heads heads = {self->sizes.heads, self->sizes.attention_dropout, firsts,
                      layer->keys.weights->halves};
    nn_value *mixed = nn_attention(queries, keys, values, packed, heads);
    nn_value *x = joined(self, input, mixed, layer->output, layer->attended);
    x = joined(self, x, nn_dense(x, layer->widen, ACTIVATION_GELU), layer->narrow, layer->finished);
    nn_release_between(keys, x);
    nn_release(keys);
    return x;
}

static nn_value *through_layers(const nn_encoder *self, nn_value *input, nn_sequences packed,
                                int32_t first, int32_t end, bool firsts) {
    assert(first >= 0 && first <= end && end <= self->sizes.layers);
    nn_value *x = input;
    for (int32_t at = first; at < end; at++) {
        nn_value *below = x;
        x = through_layer(self, &self->layers[at], below, packed, firsts && at == end - 1);
        if (below != input)
            nn_release(below);
    }
    return x;
}

nn_value *nn_encoder_layers(const nn_encoder *self, nn_value *input, nn_sequences packed,
                            int32_t first, int32_t end) {
    return through_layers(self, input, packed, first, end, false);
}

nn_value *nn_encoder_firsts(const nn_encoder *self, nn_value *input, nn_sequences packed,
                            int32_t first, int32_t end) {
    return first == end ? nn_gather(input, packed.starts, packed.count)
                        : through_layers(self, input, packed, first, end, true);
}
