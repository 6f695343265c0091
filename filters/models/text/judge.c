/* The stored form: the design's numbers under their own names, and the branches sizes/, tokenizer/,
 * network/ and, with pictures, gallery/. */

#include "filters/models/text/judge.h"

#include "filters/math/random.h"
#include "filters/models/saved.h"

/* As Transformers starts a head: the first scores are then all near 0. */
#define HEAD_DEVIATION 0.02

judge judge_declare(nn_network *network, const judge_design *design) {
    int32_t width = design->sizes.hidden;
    judge self = {*design, network, nn_encoder_new(network, &design->sizes)};
    self.hidden = nn_layer_new(network, "head/hidden", width, width);
    self.last.weights = nn_parameter_new(network, "head/last/weights", width, 1, 0, HEAD_DEVIATION);
    self.last.bias = nn_row_new(network, "head/last", "bias", 1, 0);
    if (design->pictures.side == 0)
        return self;
    self.convolution = nn_convolution_new(network, "sight/convolution", design->pictures.side,
                                          design->most_tokens);
    self.gate = nn_gate_new(network, "sight", width, self.convolution.width, false);
    self.gate.beta = (float)design->beta;
    return self;
}

void judge_put(const judge *self, parts *weights) {
    const judge_design *design = &self->design;
    nn_encoder_put_sizes(self->encoder, parts_child(weights, "sizes"));
    wordpiece_put(design->tokenizer, parts_child(weights, "tokenizer"));
    parts_put_number(weights, "most_tokens", design->most_tokens);
    parts_put_number(weights, "lower", design->lower);
    parts_put_number(weights, "scoring_precision", design->scoring_precision);
    nn_network_put(self->network, parts_child(weights, "network"));
    if (design->pictures.side == 0)
        return;
    parts_put_number(weights, "beta", design->beta);
    gallery_put(&design->pictures, parts_child(weights, "gallery"));
}

status judge_get_design(arena *memory, const parts *weights, judge_design *found) {
    int32_t precision;
    TRY(nn_encoder_get_sizes(parts_child(weights, "sizes"), &found->sizes));
    TRY(wordpiece_get(memory, parts_child(weights, "tokenizer"), &found->tokenizer));
    if (wordpiece_size(found->tokenizer) > found->sizes.vocabulary || found->sizes.segments < 2)
        return refuse("the tokenizer has ids that the encoder lacks");
    TRY(saved_integer(weights, "most_tokens", PAIR_MARKS, found->sizes.positions,
                      &found->most_tokens));
    TRY(saved_integer(weights, "lower", 0, found->sizes.layers, &found->lower));
    TRY(saved_integer(weights, "scoring_precision", 0, NN_INT8, &precision));
    found->scoring_precision = (nn_precision)precision;
    return parts_has(weights, "beta") ? saved_number(weights, "beta", 0, 1, &found->beta) : OK;
}

status judge_open(arena *memory, const parts *weights, int32_t items, judge *opened) {
    judge_design design = {0};
    TRY(judge_get_design(memory, weights, &design));
    if (parts_has(weights, "beta"))
        TRY(gallery_get(parts_child(weights, "gallery"), items, &design.pictures));
    *opened = judge_declare(nn_network_open(memory, parts_child(weights, "network")), &design);
    TRY(nn_network_check(opened->network));
    nn_encoder_set_precision(opened->encoder, memory, design.scoring_precision, 0,
                             design.sizes.layers);
    return OK;
}

int32_t judge_batch_size(const judge *self, const judged_pair *pairs, int64_t count) {
    int32_t size = 0;
    for (int32_t tokens = 0; size < count && tokens < NN_ENCODER_TOKENS; size++)
        tokens += judge_length(self, &pairs[size]);
    return size;
}

judge_batch judge_batch_of(const judge *self, nn_tape *tape, const judged_pair *pairs,
                           int32_t count) {
    const judge_design *design = &self->design;
    int32_t *starts = NN_ZEROS(tape, int32_t, count + 1);
    for (int32_t at = 0; at < count; at++)
        starts[at + 1] = starts[at] + judge_length(self, &pairs[at]);
    int32_t *words = NN_NEW(tape, int32_t, starts[count]);
    int32_t *segments = NN_NEW(tape, int32_t, starts[count]);
    judge_batch batch = {{{count, starts}, words, segments}};
    if (design->pictures.side > 0)
        batch.pictures = NN_NEW(tape, const uint8_t *, count);
    for (int32_t at = 0; at < count; at++) {
        wordpiece_pair(design->tokenizer, pairs[at].request, pairs[at].description,
                       design->most_tokens, words + starts[at], segments + starts[at]);
        if (batch.pictures)
            batch.pictures[at] = gallery_picture(&design->pictures, pairs[at].item);
    }
    return batch;
}

nn_value *judge_lower(const judge *self, nn_tape *tape, const judge_batch *batch) {
    nn_value *embedded = nn_encoder_embed(self->encoder, tape, &batch->tokens);
    return nn_encoder_layers(self->encoder, embedded, batch->tokens.packed, 0, self->design.lower);
}

nn_value *judge_upper(const judge *self, nn_value *lower, const judge_batch *batch) {
    const pretrained_sizes *sizes = &self->encoder->sizes;
    nn_sequences packed = batch->tokens.packed;
    nn_value *x = lower;
    if (batch->pictures)
        x = nn_see(x, batch->pictures, packed, self->convolution, self->gate);
    x = nn_encoder_firsts(self->encoder, x, packed, self->design.lower, sizes->layers);
    x = nn_dense(nn_dropout(x, sizes->dropout), self->hidden, ACTIVATION_GELU);
    return nn_dense(nn_dropout(x, sizes->dropout), self->last, ACTIVATION_NONE);
}
