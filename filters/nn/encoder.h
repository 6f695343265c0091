/* The encoder of BERT and ELECTRA, as Transformers defines it, on sequences without padding:
 *
 *     nn_value *x = nn_encoder_embed(encoder, tape, &tokens);              // [tokens, hidden]
 *     x = nn_encoder_layers(encoder, x, tokens.packed, 0, frozen);         // may be cached
 *     x = nn_encoder_firsts(encoder, x, tokens.packed, frozen, layers);    // [sequences, hidden]
 *
 * When scoring, a sequence's result is the same bits whatever else is in the batch, at any
 * precision. It is quickest with a tape for each thread, and about NN_ENCODER_TOKENS at a time. */
#pragma once

#include "filters/nn/operations.h"
#include "filters/nn/pretrained/pretrained.h"

enum { NN_ENCODER_TOKENS = 512 };

/* Of the layers' matrix products. Weights, sums and all else stay float32. */
typedef enum {
    NN_FLOAT32,
    NN_BFLOAT16, /* twice as fast where the processor has it, and float32 elsewhere */
    NN_INT8,     /* four times as fast with VNNI; where a gradient is wanted, it is NN_BFLOAT16 */
} nn_precision;
/* "float32", "bfloat16", "int8", NULL */
extern const char *const nn_precision_names[];

typedef struct {
    nn_layer queries, keys, values; /* the keys have no bias, which would change no result */
    nn_layer output;
    nn_norm attended;
    nn_layer widen, narrow;
    nn_norm finished;
} nn_encoder_layer;

typedef struct {
    pretrained_sizes sizes; /* its dropout rates may be changed at any time */
    nn_parameter *words;    /* [vocabulary, embedding], updated by rows */
    nn_parameter *positions;
    nn_parameter *segments;
    nn_norm embedded;
    nn_layer projection;      /* its weights are NULL if there is none */
    nn_encoder_layer *layers; /* [sizes.layers] */
    nn_network *network;
    int end; /* its parameters are those from `words` to before this position */
} nn_encoder;

/* Declares its parameters under "encoder/". In a new network they are zeros that take no memory:
 * call nn_encoder_load. `sizes` may have fewer layers than the checkpoint. */
nn_encoder *nn_encoder_new(nn_network *network, const pretrained_sizes *sizes);
status nn_encoder_load(nn_encoder *self, const pretrained *from);
/* For a saved model, beside nn_network_put. The second refuses sizes that no encoder has. */
void nn_encoder_put_sizes(const nn_encoder *self, parts *tree);
status nn_encoder_get_sizes(const parts *tree, pretrained_sizes *found);
/* The embeddings and the first `layers` will not learn, and training keeps no copy of them. Call it
 * before the first tape is made. Gradients still pass through them to an input that learns. */
void nn_encoder_freeze(nn_encoder *self, int32_t layers);
/* For the layers first .. end). NN_INT8 rounds a copy of their weights as they are now, which lasts
 * as long as `memory`; so set it again, or another precision, once they have changed. */
void nn_encoder_set_precision(nn_encoder *self, arena *memory, nn_precision precision,
                              int32_t first, int32_t end);

/* No sequence is empty, or longer than sizes.positions. */
typedef struct {
    nn_sequences packed;
    const int32_t *words;    /* [tokens] */
    const int32_t *segments; /* [tokens] */
} nn_tokens;

/* [tokens, hidden], after dropout and the projection */
nn_value *nn_encoder_embed(const nn_encoder *self, nn_tape *tape, const nn_tokens *tokens);
/* Through the layers first .. end), which may be none. Dropout applies on a training tape, to
 * frozen layers too. `input` is not released. input and the result: [tokens, hidden] */
nn_value *nn_encoder_layers(const nn_encoder *self, nn_value *input, nn_sequences packed,
                            int32_t first, int32_t end);
/* The same, but gives only each sequence's first token, [packed.count, hidden], which saves most of
 * the last layer's work. */
nn_value *nn_encoder_firsts(const nn_encoder *self, nn_value *input, nn_sequences packed,
                            int32_t first, int32_t end);
