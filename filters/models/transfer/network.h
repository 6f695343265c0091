/* Dual transfer: a network for each of two domains, and an orthogonal X between their users.
 *
 *     source rating = (1 - alpha) RS_source(u, i) + alpha RS_target(X u, i)
 *     target rating = (1 - alpha) RS_target(u, i) + alpha RS_source(X' u, i)
 *
 * A user who is known from the other domain is first carried over, by X or X'. As X' X = I, the
 * other network then sees them as they were. Ratings here run from 0 to 1. */
#pragma once

#include "filters/models/hidden.h"
#include "filters/nn/operations.h"

typedef enum { DOMAIN_TARGET, DOMAIN_SOURCE, DOMAINS } domain_side;
/* "target", "source" */
extern const char *const domain_names[];

enum { WIDEST_EMBEDDING = 256, MOST_BLOCKS = 8 };

typedef struct {
    int64_t factors; /* the width of every embedding */
    int64_t layers;  /* transformer blocks; with none, the MLP reads the two embeddings */
    int64_t heads;
    integer_list hidden;
    double alpha;
    bool transfer;    /* without it, nothing of the source exists */
    bool autoencoded; /* embeddings are the codes of autoencoders, and do not learn from ratings */
} dual_design;

/* Refuses sizes that do not fit together. */
status dual_design_check(const dual_design *self);
void dual_design_put(parts *weights, const dual_design *self);
status dual_design_get(const parts *weights, dual_design *self);

static inline int dual_domains(const dual_design *self) {
    return self->transfer ? DOMAINS : 1;
}

/* How many numbers describe a user and an item of one domain. */
typedef struct {
    int32_t user;
    int32_t item;
} input_widths;

/* PyTorch's TransformerEncoderLayer with norm_first, over the tokens user and item. */
typedef struct {
    nn_norm before_attention;
    nn_layer tokens; /* to queries, keys and values */
    nn_layer attended;
    nn_norm before_widening;
    nn_layer widen;
    nn_layer narrow;
} encoder_block;

typedef struct {
    nn_layer user; /* from inputs to embeddings */
    nn_layer item;
    encoder_block blocks[MOST_BLOCKS];
    nn_layer head[MOST_HIDDEN + 1];
} domain_network;

typedef struct {
    dual_design design;
    nn_network *network;
    domain_network of[DOMAINS];
    nn_parameter *rotation; /* X = nn_orthogonal of this; NULL without transfer */
} dual_network;

/* widths: [dual_domains] */
dual_network dual_declare(nn_network *network, const dual_design *design,
                          const input_widths *widths);

/* A user and an item, each from either domain. The rating is on the scale of the item's. */
typedef struct {
    const float *user; /* their inputs */
    const float *item;
    float rating;
    uint8_t user_domain;
    uint8_t item_domain;
    int16_t cluster; /* the user's, with those of the source numbered after the target's */
} dual_pair;

/* The listed pairs, or the first if `chosen` is NULL, reordered as dual_predict needs them. */
dual_pair *dual_group(nn_tape *tape, const dual_pair *pairs, const int64_t *chosen, int32_t count);
/* [count, 1], for at least one pair. Pairs of the same two domains lie together. */
nn_value *dual_predict(const dual_network *self, nn_tape *tape, const dual_pair *pairs,
                       int32_t count);
/* [count] */
float *dual_ratings(nn_tape *tape, const dual_pair *pairs, int32_t count);
