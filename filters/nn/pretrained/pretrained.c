#include "filters/nn/pretrained/pretrained.h"

#include "filters/math/floats.h"
#include "filters/nn/pretrained/configuration.h"
#include "filters/nn/pretrained/safetensors.h"
#include "pipes/shipped.h"

#include <inttypes.h>
#include <unistd.h>

enum { MOST_SPARE_ROWS = 127 }; /* some tables are rounded up to a multiple of 128 */

static const char words_name[] = "embeddings.word_embeddings.weight";

/* The name in this file. Older checkpoints call a normalisation's weight and bias gamma and beta.
 */
static const char *stored_name(const pretrained *self, arena *memory, const char *name) {
    const char *modern = text_format(memory, "%s%s", self->prefix, name);
    const char *last = strrchr(modern, '.');
    if (!last || !strstr(name, "LayerNorm.") || safetensors_has(self->file, modern))
        return modern;
    const char *older = text_format(memory, "%.*s.%s", (int)(last - modern), modern,
                                    same(last, ".weight") ? "gamma" : "beta");
    return safetensors_has(self->file, older) ? older : modern;
}

static status require(pretrained *self, const char *name, shape lengths) {
    SCRATCH(scratch);
    const char *stored = stored_name(self, scratch, name);
    TRY(safetensors_require(self->file, stored, lengths));
    self->weights += safetensors_count(self->file, stored);
    return OK;
}

/* A linear layer, or with no inputs a normalisation. */
typedef struct {
    const char *name;
    int32_t inputs;
    int32_t outputs;
} module;

static status require_module(pretrained *self, const char *within, module each) {
    SCRATCH(scratch);
    TRY(require(self, text_format(scratch, "%s%s.weight", within, each.name),
                each.inputs ? SHAPE(each.outputs, each.inputs) : SHAPE(each.outputs)));
    return require(self, text_format(scratch, "%s%s.bias", within, each.name), SHAPE(each.outputs));
}

static status require_embeddings(pretrained *self) {
    pretrained_sizes of = self->sizes;
    TRY(require(self, words_name, SHAPE(of.vocabulary, of.embedding)));
    TRY(require(self, "embeddings.position_embeddings.weight", SHAPE(of.positions, of.embedding)));
    TRY(require(self, "embeddings.token_type_embeddings.weight", SHAPE(of.segments, of.embedding)));
    TRY(require_module(self, "", (module){"embeddings.LayerNorm", 0, of.embedding}));
    if (of.embedding == of.hidden)
        return OK;
    return require_module(self, "", (module){"embeddings_project", of.embedding, of.hidden});
}

static status require_layers(pretrained *self) {
    SCRATCH(scratch);
    pretrained_sizes of = self->sizes;
    const module modules[] = {{"attention.self.query", of.hidden, of.hidden},
                              {"attention.self.key", of.hidden, of.hidden},
                              {"attention.self.value", of.hidden, of.hidden},
                              {"attention.output.dense", of.hidden, of.hidden},
                              {"attention.output.LayerNorm", 0, of.hidden},
                              {"intermediate.dense", of.hidden, of.feed_forward},
                              {"output.dense", of.feed_forward, of.hidden},
                              {"output.LayerNorm", 0, of.hidden}};
    for (int32_t layer = 0; layer < of.layers; layer++)
        for (int at = 0; at < COUNT_OF(modules); at++)
            TRY(require_module(self, text_format(scratch, "encoder.layer.%d.", layer),
                               modules[at]));
    const char *beyond = text_format(scratch, "%sencoder.layer.%d.%s.weight", self->prefix,
                                     of.layers, modules[0].name);
    if (safetensors_has(self->file, beyond))
        return refuse("the tensor '%s' lies beyond num_hidden_layers", beyond);
    return OK;
}

static const char *prefix_of(const safetensors *file) {
    SCRATCH(scratch);
    static const char *const prefixes[] = {"bert.", "electra."};
    for (int at = 0; at < COUNT_OF(prefixes); at++)
        for (const char *const *name = NAMES(words_name, "embeddings.position_embeddings.weight");
             *name; name++)
            if (safetensors_has(file, text_format(scratch, "%s%s", prefixes[at], *name)))
                return prefixes[at];
    return "";
}

static bool holds(const char *folder, const char *name) {
    SCRATCH(scratch);
    return access(text_format(scratch, "%s/%s", folder, name), F_OK) == 0;
}

static status refuse_other_forms(const char *folder) {
    SCRATCH(scratch);
    const char *converter = "tools/convert_checkpoint.py";
    const char *found = shipped_path(scratch, converter);
    if (holds(folder, "pytorch_model.bin"))
        return refuse("%s has pytorch_model.bin but no model.safetensors; convert it with "
                      "`python3 %s %s`",
                      folder, found ? found : converter, folder);
    if (holds(folder, "model.safetensors.index.json"))
        return refuse("%s has its weights in several files; save them as one model.safetensors",
                      folder);
    return refuse("%s has no model.safetensors", folder);
}

status pretrained_open(arena *memory, const char *folder, const pretrained **opened) {
    pretrained *self = NEW(memory, pretrained, 1);
    self->path = text_format(memory, "%s/model.safetensors", folder);
    TRY(configuration_sizes(folder, &self->sizes));
    TRY(configuration_tokenizer(memory, folder, &self->tokenizer));
    if (!holds(folder, "model.safetensors"))
        return refuse_other_forms(folder);
    TRY_AT(safetensors_open(memory, self->path, &self->file), "%s", self->path);
    self->prefix = prefix_of(self->file);
    TRY_AT(require_embeddings(self), "%s does not match config.json", self->path);
    TRY_AT(require_layers(self), "%s does not match config.json", self->path);
    int32_t tokens = wordpiece_size(self->tokenizer);
    if (tokens > self->sizes.vocabulary || tokens < self->sizes.vocabulary - MOST_SPARE_ROWS)
        return refuse("%s: the vocabulary has %d tokens, and the tensor '%s%s' has %d rows; is it "
                      "whole, and this model's own?",
                      folder, tokens, self->prefix, words_name, self->sizes.vocabulary);
    *opened = self;
    return OK;
}

status pretrained_read(const pretrained *self, const char *name, float *values, int64_t count) {
    SCRATCH(scratch);
    const char *stored = stored_name(self, scratch, name);
    if (safetensors_count(self->file, stored) != count)
        return fail("%s has no tensor '%s' of %" PRId64 " numbers", self->path, stored, count);
    TRY_AT(safetensors_read(self->file, stored, 0, count, values), "%s", self->path);
    return OK;
}

status pretrained_read_turned(const pretrained *self, const char *name, float *values,
                              int32_t inputs, int32_t outputs, int64_t step) {
    enum { ROWS = 64 };
    SCRATCH(scratch);
    const char *stored = stored_name(self, scratch, name);
    TRY_AT(safetensors_require(self->file, stored, SHAPE(outputs, inputs)), "%s", self->path);
    float *piece = NEW(scratch, float, (int64_t)ROWS *inputs);
    for (int32_t first = 0; first < outputs; first += ROWS) {
        int32_t rows = outputs - first < ROWS ? outputs - first : ROWS;
        TRY_AT(safetensors_read(self->file, stored, (int64_t)first * inputs, (int64_t)rows * inputs,
                                piece),
               "%s", self->path);
        floats_transpose(values + first, step, piece, inputs, rows, inputs);
    }
    return OK;
}
