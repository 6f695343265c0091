#include "filters/nn/network.h"

#include "filters/math/random.h"

#include <math.h>
#include <string.h>

nn_network *nn_network_new(arena *memory, uint64_t seed) {
    return arena_copy(memory, &(nn_network){.memory = memory, .seed = seed}, sizeof(nn_network));
}

nn_network *nn_network_open(arena *memory, const parts *saved) {
    nn_network *self = nn_network_new(memory, 0);
    self->saved = saved;
    return self;
}

status nn_network_check(const nn_network *self) {
    return self->fault ? refuse("%s", self->fault) : OK;
}

void nn_network_put(const nn_network *self, parts *tree) {
    for (int at = 0; at < self->count; at++) {
        const nn_parameter *each = self->parameters[at];
        parts_put(tree, each->name, ELEMENT_F32, SHAPE(each->rows, each->width), each->values);
    }
}

double nn_network_weights(const nn_network *self) {
    double count = 0;
    for (int at = 0; at < self->count; at++) {
        const nn_parameter *each = self->parameters[at];
        count += each->frozen ? 0 : (double)each->rows * each->width;
    }
    return count;
}

void nn_parameter_copy(nn_parameter *self, const nn_parameter *from) {
    memcpy(self->values, from->values, (size_t)self->rows * self->width * sizeof(float));
}

static void find_values(nn_network *network, nn_parameter *self) {
    const tensor *found;
    if (network->fault)
        return;
    if (self->rows < 0 || self->width < 1)
        network->fault = text_format(network->memory, "the part '%s' has no size", self->name);
    else if (parts_get(network->saved, self->name, ELEMENT_F32, SHAPE(self->rows, self->width),
                       &found) != OK)
        network->fault = text_format(network->memory, "%s", error_message());
    else
        self->values = found->data;
}

static void draw_values(nn_network *network, nn_parameter *self, double mean, double deviation) {
    int64_t size = (int64_t)self->rows * self->width;
    generator draws = random_stream(network->seed, (uint64_t)self->position);
    self->values = NEW(network->memory, float, size);
    if (mean == 0 && deviation == 0)
        return; /* its pages stay untouched */
    for (int64_t at = 0; at < size; at++)
        self->values[at] = (float)(deviation ? mean + deviation * random_normal(&draws) : mean);
}

nn_parameter *nn_parameter_new(nn_network *network, const char *name, int32_t rows, int32_t width,
                               double mean, double deviation) {
    nn_parameter *self = NEW(network->memory, nn_parameter, 1);
    *self = (nn_parameter){.name = text_format(network->memory, "%s", name),
                           .rows = rows,
                           .width = width,
                           .position = network->count,
                           .decays = true};
    PUSH(network->memory, network->parameters, network->count) = self;
    if (network->saved)
        find_values(network, self);
    else
        draw_values(network, self, mean, deviation);
    return self;
}

nn_parameter *nn_table_new(nn_network *network, const char *name, int32_t rows, int32_t width,
                           double deviation) {
    nn_parameter *self = nn_parameter_new(network, name, rows, width, 0, deviation);
    self->by_rows = true;
    return self;
}

nn_parameter *nn_row_new(nn_network *network, const char *layer, const char *name, int32_t width,
                         double start) {
    const char *path = text_format(network->memory, "%s/%s", layer, name);
    nn_parameter *self = nn_parameter_new(network, path, 1, width, start, 0);
    self->decays = false;
    return self;
}

nn_parameter *nn_weights_new(nn_network *network, const char *layer, const char *name, int32_t rows,
                             int32_t width) {
    const char *path = text_format(network->memory, "%s/%s", layer, name);
    return nn_parameter_new(network, path, rows, width, 0, sqrt(2 / ((double)rows + width)));
}

nn_layer nn_layer_new(nn_network *network, const char *name, int32_t inputs, int32_t outputs) {
    nn_layer self = {.weights = nn_weights_new(network, name, "weights", inputs, outputs)};
    self.bias = nn_row_new(network, name, "bias", outputs, 0);
    return self;
}

nn_norm nn_layer_norm_new(nn_network *network, const char *name, int32_t width) {
    nn_norm self = {.gain = nn_row_new(network, name, "gain", width, 1), .epsilon = 1e-5F};
    self.bias = nn_row_new(network, name, "bias", width, 0);
    return self;
}

nn_norm nn_batch_norm_new(nn_network *network, const char *name, int32_t width) {
    nn_norm self = nn_layer_norm_new(network, name, width);
    self.mean = nn_row_new(network, name, "mean", width, 0);
    self.variance = nn_row_new(network, name, "variance", width, 1);
    self.mean->fixed = self.variance->fixed = true;
    return self;
}
