/* The cross encoder's network: a request and a description go through the encoder as one sequence,
 * and an MLP turns its first token into the logit that the item suits the request.
 *
 * It has a lower part, which may be frozen, and an upper one. A picture enters between them. */
#pragma once

#include "filters/models/gallery.h"
#include "filters/nn/encoder.h"
#include "filters/nn/sight.h"

typedef struct {
    pretrained_sizes sizes;
    const wordpiece *tokenizer;
    int32_t most_tokens;
    int32_t lower; /* layers in the lower part, after the embeddings */
    nn_precision scoring_precision;
    gallery pictures; /* its side is 0 in a model of text alone */
    double beta;
} judge_design;

typedef struct {
    judge_design design;
    nn_network *network;
    nn_encoder *encoder;
    nn_convolution convolution;
    nn_gate_layer gate;
    nn_layer hidden, last;
} judge;

typedef struct {
    token_list request;
    token_list description;
    int32_t item;
} judged_pair;

/* Some pairs as the network reads them. */
typedef struct {
    nn_tokens tokens;
    const uint8_t **pictures; /* [pairs], or NULL in a model of text alone */
} judge_batch;

judge judge_declare(nn_network *network, const judge_design *design);
/* Names its data, without copying. */
void judge_put(const judge *self, parts *weights);
/* That of a saved one, without its pictures. */
status judge_get_design(arena *memory, const parts *weights, judge_design *found);
/* Ready to score. */
status judge_open(arena *memory, const parts *weights, int32_t items, judge *opened);

static inline int32_t judge_length(const judge *self, const judged_pair *pair) {
    return pair_length(pair->request, pair->description, self->design.most_tokens);
}

/* How many of these pairs, and at least one, make a batch of a good size. */
int32_t judge_batch_size(const judge *self, const judged_pair *pairs, int64_t count);
/* It lasts until the tape is reset. */
judge_batch judge_batch_of(const judge *self, nn_tape *tape, const judged_pair *pairs,
                           int32_t count);
/* [tokens, hidden] */
nn_value *judge_lower(const judge *self, nn_tape *tape, const judge_batch *batch);
/* The logits, [pairs, 1] */
nn_value *judge_upper(const judge *self, nn_value *lower, const judge_batch *batch);
