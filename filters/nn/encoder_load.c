/* An encoder's weights from a checkpoint, and its sizes in a saved model. */

#include "filters/nn/encoder.h"

/* One module of a checkpoint, whose tensors are OWNER.NAME.weight and OWNER.NAME.bias. */
typedef struct {
    arena *memory;
    const pretrained *from;
    const char *owner;
} module;

static const char *path_of(module self, const char *name, const char *leaf) {
    return text_format(self.memory, "%s%s.%s", self.owner, name, leaf);
}

static status read_as_stored(module self, const char *name, const char *leaf, nn_parameter *into) {
    return pretrained_read(self.from, path_of(self, name, leaf), into->values,
                           (int64_t)into->rows * into->width);
}

static status read_dense(module self, const char *name, nn_layer into) {
    nn_parameter *weights = into.weights;
    TRY(pretrained_read_turned(self.from, path_of(self, name, "weight"), weights->values,
                               weights->rows, weights->width, weights->width));
    return into.bias ? read_as_stored(self, name, "bias", into.bias) : OK;
}

static status read_norm(module self, const char *name, nn_norm into) {
    TRY(read_as_stored(self, name, "weight", into.gain));
    return read_as_stored(self, name, "bias", into.bias);
}

static status read_layer(module self, const nn_encoder_layer *into) {
    TRY(read_dense(self, "attention.self.query", into->queries));
    TRY(read_dense(self, "attention.self.key", into->keys));
    TRY(read_dense(self, "attention.self.value", into->values));
    TRY(read_dense(self, "attention.output.dense", into->output));
    TRY(read_norm(self, "attention.output.LayerNorm", into->attended));
    TRY(read_dense(self, "intermediate.dense", into->widen));
    TRY(read_dense(self, "output.dense", into->narrow));
    return read_norm(self, "output.LayerNorm", into->finished);
}

status nn_encoder_load(nn_encoder *self, const pretrained *from) {
    SCRATCH(scratch);
    module embeddings = {scratch, from, "embeddings."};
    TRY(read_as_stored(embeddings, "word_embeddings", "weight", self->words));
    TRY(read_as_stored(embeddings, "position_embeddings", "weight", self->positions));
    TRY(read_as_stored(embeddings, "token_type_embeddings", "weight", self->segments));
    TRY(read_norm(embeddings, "LayerNorm", self->embedded));
    if (self->projection.weights)
        TRY(read_dense((module){scratch, from, ""}, "embeddings_project", self->projection));
    for (int32_t at = 0; at < self->sizes.layers; at++)
        TRY(read_layer((module){scratch, from, text_format(scratch, "encoder.layer.%d.", at)},
                       &self->layers[at]));
    return OK;
}

enum { COUNTS = 8, MOST_LAYERS = 1024 };

void nn_encoder_put_sizes(const nn_encoder *self, parts *tree) {
    const pretrained_sizes *of = &self->sizes;
    const int32_t counts[COUNTS] = {of->vocabulary, of->positions, of->segments,     of->embedding,
                                    of->hidden,     of->heads,     of->feed_forward, of->layers};
    parts_put_copy(tree, "encoder/sizes", ELEMENT_I32, SHAPE(COUNTS), counts);
    parts_put_number(tree, "encoder/epsilon", of->epsilon);
}

status nn_encoder_get_sizes(const parts *tree, pretrained_sizes *found) {
    const tensor *stored;
    TRY(parts_get(tree, "encoder/sizes", ELEMENT_I32, SHAPE(COUNTS), &stored));
    const int32_t *counts = stored->data;
    *found = (pretrained_sizes){.vocabulary = counts[0],
                                .positions = counts[1],
                                .segments = counts[2],
                                .embedding = counts[3],
                                .hidden = counts[4],
                                .heads = counts[5],
                                .feed_forward = counts[6],
                                .layers = counts[7]};
    TRY(parts_get_number(tree, "encoder/epsilon", &found->epsilon));
    bool sound = found->epsilon > 0 && found->epsilon < 1 && found->segments >= 2 &&
                 found->layers <= MOST_LAYERS;
    for (int at = 0; at < COUNTS; at++)
        sound &= counts[at] >= 1;
    if (!sound || found->hidden % found->heads != 0)
        return refuse("the parts 'encoder/sizes' and 'encoder/epsilon' describe no encoder");
    return OK;
}
