/* A BERT or ELECTRA encoder in a Hugging Face folder: config.json, vocab.txt, model.safetensors,
 * and tokenizer_config.json if there is one. */
#pragma once

#include "filters/nn/pretrained/wordpiece.h"

typedef struct {
    int32_t vocabulary; /* at least the tokenizer's size */
    int32_t positions;
    int32_t segments;  /* at least 2 */
    int32_t embedding; /* if it is not `hidden`, "embeddings_project" follows the embeddings */
    int32_t hidden;
    int32_t heads; /* divides `hidden` */
    int32_t feed_forward;
    int32_t layers;
    double epsilon; /* of every layer normalisation */
    double dropout;
    double attention_dropout;
} pretrained_sizes;

typedef struct {
    pretrained_sizes sizes;
    const wordpiece *tokenizer;
    int64_t weights;  /* how many numbers the encoder has */
    const char *path; /* of model.safetensors */
    const struct safetensors *file;
    const char *prefix; /* of its tensors' names: "bert.", "electra." or "" */
} pretrained;

/* Reads no weights yet, but refuses the folder unless every tensor of the encoder is there, whole
 * and of the shape that config.json implies. The file stays open as long as `memory`. */
status pretrained_open(arena *memory, const char *folder, const pretrained **opened);

/* Both read a tensor as float32, a piece at a time, and refuse NaN and infinity. `name` is as in
 * today's BertModel, such as "encoder.layer.0.output.LayerNorm.weight". */

/* A vector or a table, as it is stored. values: [count], which must be its size */
status pretrained_read(const pretrained *self, const char *name, float *values, int64_t count);
/* A linear layer's weight, which is stored as [outputs, inputs], turned as nn_layer has it.
 * values: [inputs, outputs], with rows `step` apart, so that several layers can lie side by side */
status pretrained_read_turned(const pretrained *self, const char *name, float *values,
                              int32_t inputs, int32_t outputs, int64_t step);
