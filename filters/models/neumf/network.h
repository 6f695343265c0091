/* NeuMF's parameters and forward pass. Whatever depends on the user alone, or on the item alone, is
 * a half that can be found once and used for many pairs.
 *
 *   form, factors, hidden      its sizes
 *   users/gmf, users/mlp       f4 [users, factors]
 *   items/gmf, items/mlp       f4 [items, factors]
 *   gmf                        a layer from the products of two vectors to a score
 *   mlp/users, mlp/items       the two halves of the first layer, which shares one bias
 *   mlp/1, mlp/2, ...          the further layers; the last gives the score */
#pragma once

#include "filters/models/hidden.h"
#include "filters/models/neural.h"
#include "filters/nn/operations.h"

typedef enum { FORM_BOTH, FORM_GMF, FORM_MLP } neumf_form;
/* "both", "gmf", "mlp", NULL */
extern const char *const neumf_form_names[];

typedef struct {
    neumf_form form;
    int64_t factors;
    integer_list hidden;
    double dropout;
    bool sparse_updates;
    neural_settings shared;
} neumf_settings;

/* Here and below, what the form lacks is NULL. */
typedef struct {
    nn_parameter *gmf;
    nn_parameter *mlp;
} neumf_tables;

typedef struct {
    nn_value *gmf; /* [rows, factors] */
    nn_value *mlp; /* [rows, the first hidden width]: its part of the first layer's sums */
} neumf_half;

typedef struct {
    const neumf_settings *with;
    nn_network *network;
    int32_t item_count;
    neumf_tables users;
    neumf_tables items;
    nn_layer gmf;
    nn_layer user_layer;
    nn_layer item_layer;
    nn_layer layers[MOST_HIDDEN]; /* [with->hidden.count] */
} neumf;

/* Declares all but `users`, which neumf_tables_new adds. */
neumf neumf_declare(nn_network *network, const neumf_settings *with, int32_t items);
neumf_tables neumf_tables_new(const neumf *self, const char *side, int32_t rows);

/* The halves of the listed users, or items. */
neumf_half neumf_users(const neumf *self, nn_tape *tape, const int32_t *users, int32_t count);
neumf_half neumf_items(const neumf *self, nn_tape *tape, const int32_t *items, int32_t count);
/* The listed rows of a half. */
neumf_half neumf_gather(neumf_half half, const int32_t *rows, int32_t count);
/* [rows, 1]: the score of each row's user and item. */
nn_value *neumf_logits(const neumf *self, neumf_half users, neumf_half items);

/* A neural_model's `loss`, whose context is a neumf. */
nn_value *neumf_loss(void *context, nn_tape *tape, const neural_batch *batch);

/* NeuMF before training, in data->memory. `given` is a neumf_settings. */
neural_model neumf_network(const training *data, const void *given);
