#include "filters/models/transfer/network.h"

#include "filters/math/vector.h"
#include "filters/models/saved.h"

#include <string.h>

enum { WIDENING = 2, RUNS = DOMAINS * DOMAINS };

const char *const domain_names[] = {"target", "source"};

status dual_design_check(const dual_design *self) {
    if (self->layers > 0 && (self->heads < 1 || self->factors % self->heads != 0))
        return refuse("heads (%lld) must divide factors (%lld), the width that they share",
                      (long long)self->heads, (long long)self->factors);
    return hidden_check(&self->hidden);
}

void dual_design_put(parts *weights, const dual_design *self) {
    parts_put_number(weights, "factors", (double)self->factors);
    parts_put_number(weights, "layers", (double)self->layers);
    parts_put_number(weights, "heads", (double)self->heads);
    hidden_put(weights, &self->hidden);
    parts_put_number(weights, "alpha", self->alpha);
    parts_put_number(weights, "transfer", self->transfer);
    parts_put_number(weights, "autoencoded", self->autoencoded);
}

status dual_design_get(const parts *weights, dual_design *self) {
    int32_t factors, layers, heads, transfer, autoencoded;
    TRY(saved_integer(weights, "factors", 1, WIDEST_EMBEDDING, &factors));
    TRY(saved_integer(weights, "layers", 0, MOST_BLOCKS, &layers));
    TRY(saved_integer(weights, "heads", 0, WIDEST_EMBEDDING, &heads));
    TRY(saved_integer(weights, "transfer", 0, 1, &transfer));
    TRY(saved_integer(weights, "autoencoded", 0, 1, &autoencoded));
    *self = (dual_design){.factors = factors,
                          .layers = layers,
                          .heads = heads,
                          .transfer = transfer > 0,
                          .autoencoded = autoencoded > 0};
    TRY(saved_number(weights, "alpha", 0, 1, &self->alpha));
    TRY(hidden_get(weights, &self->hidden));
    return dual_design_check(self);
}

#define NAME(...) text_format(network->memory, __VA_ARGS__)

static encoder_block declare_block(nn_network *network, const char *name, int32_t width) {
    encoder_block self;
    self.before_attention = nn_layer_norm_new(network, NAME("%s/before_attention", name), width);
    self.tokens = nn_layer_new(network, NAME("%s/tokens", name), width, 3 * width);
    self.attended = nn_layer_new(network, NAME("%s/attended", name), width, width);
    self.before_widening = nn_layer_norm_new(network, NAME("%s/before_widening", name), width);
    self.widen = nn_layer_new(network, NAME("%s/widen", name), width, WIDENING * width);
    self.narrow = nn_layer_new(network, NAME("%s/narrow", name), WIDENING * width, width);
    return self;
}

static domain_network declare_domain(nn_network *network, const char *name,
                                     const dual_design *design, input_widths inputs) {
    int32_t width = (int32_t)design->factors;
    domain_network self = {.user =
                               nn_layer_new(network, NAME("%s/user", name), inputs.user, width)};
    self.item = nn_layer_new(network, NAME("%s/item", name), inputs.item, width);
    self.user.weights->fixed = self.user.bias->fixed = design->autoencoded;
    self.item.weights->fixed = self.item.bias->fixed = design->autoencoded;
    for (int at = 0; at < design->layers; at++)
        self.blocks[at] = declare_block(network, NAME("%s/blocks/%d", name, at), width);
    int32_t from = 2 * width;
    for (int at = 0; at <= design->hidden.count; at++) {
        int32_t to = at < design->hidden.count ? (int32_t)design->hidden.values[at] : 1;
        self.head[at] = nn_layer_new(network, NAME("%s/head/%d", name, at), from, to);
        from = to;
    }
    return self;
}

dual_network dual_declare(nn_network *network, const dual_design *design,
                          const input_widths *widths) {
    dual_network self = {.design = *design, .network = network};
    for (int side = 0; side < dual_domains(design); side++)
        self.of[side] = declare_domain(network, domain_names[side], design, widths[side]);
    if (design->transfer) {
        int32_t width = (int32_t)design->factors;
        self.rotation = nn_parameter_new(network, "rotation", width, width, 0, 0);
        self.rotation->decays = false;
    }
    return self;
}

static int run_of(const dual_pair *pair) {
    return pair->user_domain * DOMAINS + pair->item_domain;
}

dual_pair *dual_group(nn_tape *tape, const dual_pair *pairs, const int64_t *chosen, int32_t count) {
    int32_t starts[RUNS + 1] = {0};
    for (int32_t at = 0; at < count; at++)
        starts[run_of(&pairs[chosen ? chosen[at] : at]) + 1]++;
    for (int run = 1; run < RUNS; run++)
        starts[run] += starts[run - 1];
    dual_pair *grouped = NN_NEW(tape, dual_pair, count);
    for (int32_t at = 0; at < count; at++) {
        const dual_pair *pair = &pairs[chosen ? chosen[at] : at];
        vector_prefetch(pair->user, 1);
        vector_prefetch(pair->item, 1);
        grouped[starts[run_of(pair)]++] = *pair;
    }
    return grouped;
}

float *dual_ratings(nn_tape *tape, const dual_pair *pairs, int32_t count) {
    float *ratings = NN_NEW(tape, float, count);
    for (int32_t at = 0; at < count; at++)
        ratings[at] = pairs[at].rating;
    return ratings;
}

/* The users or the items of one run: [count, factors] */
static nn_value *embed(const dual_network *self, nn_tape *tape, const dual_pair *pairs,
                       int32_t count, bool users) {
    nn_layer layer = users ? self->of[pairs->user_domain].user : self->of[pairs->item_domain].item;
    int32_t width = layer.weights->rows;
    float *inputs = NN_NEW(tape, float, (int64_t)count *width);
    for (int64_t at = 0; at < count; at++)
        memcpy(inputs + at * width, users ? pairs[at].user : pairs[at].item, width * sizeof(float));
    return nn_dense(nn_input(tape, inputs, count, width), layer,
                    self->design.autoencoded ? ACTIVATION_TANH : ACTIVATION_NONE);
}

/* tokens: [2 * pairs, factors] */
static nn_value *encode(const encoder_block *self, nn_value *tokens, int heads) {
    nn_value *normal = nn_layer_norm(tokens, self->before_attention);
    nn_value *mixed = nn_couple_attention(nn_dense(normal, self->tokens, ACTIVATION_NONE), heads);
    tokens = nn_add(tokens, nn_dense(mixed, self->attended, ACTIVATION_NONE));
    normal = nn_layer_norm(tokens, self->before_widening);
    nn_value *wide = nn_dense(normal, self->widen, ACTIVATION_RELU);
    return nn_add(tokens, nn_dense(wide, self->narrow, ACTIVATION_NONE));
}

/* RS of one domain. runs: [count], each [pairs, 2 * factors] with a user beside an item */
static nn_value *recommender(const domain_network *self, const dual_design *design,
                             nn_value *const *runs, int count) {
    int32_t width = (int32_t)design->factors;
    nn_value *level = nn_pour(runs, count, design->layers > 0 ? width : 2 * width);
    for (int at = 0; at < design->layers; at++)
        level = encode(&self->blocks[at], level, (int)design->heads);
    level = nn_pour(&level, 1, 2 * width);
    for (int at = 0; at < design->hidden.count; at++)
        level = nn_dense(level, self->head[at], ACTIVATION_RELU);
    return nn_dense(level, self->head[design->hidden.count], ACTIVATION_SIGMOID);
}

/* Users are rows, so X u is u X', and X' u is u X. */
static nn_value *carried(nn_value *users, nn_value *x, int from, int to) {
    if (from == to)
        return users;
    return to == DOMAIN_TARGET ? nn_products(users, x) : nn_times(users, x);
}

/* [count, 1]: 1 - alpha for the items of this side, and alpha for the others. */
static nn_value *shares(const dual_network *self, nn_tape *tape, const dual_pair *pairs,
                        int32_t count, int side) {
    float *values = NN_NEW(tape, float, count);
    float alpha = (float)self->design.alpha;
    for (int32_t at = 0; at < count; at++)
        values[at] = pairs[at].item_domain == side ? 1 - alpha : alpha;
    return nn_input(tape, values, count, 1);
}

nn_value *dual_predict(const dual_network *self, nn_tape *tape, const dual_pair *pairs,
                       int32_t count) {
    int domains = dual_domains(&self->design);
    nn_value *x = self->rotation ? nn_orthogonal(nn_use(tape, self->rotation)) : NULL;
    nn_value *runs[DOMAINS][RUNS];
    int run = 0;
    for (int32_t first = 0, end = 0; first < count; first = end, run++) {
        while (end < count && run_of(&pairs[end]) == run_of(&pairs[first]))
            end++;
        nn_value *users = embed(self, tape, pairs + first, end - first, true);
        nn_value *items = embed(self, tape, pairs + first, end - first, false);
        for (int side = 0; side < domains; side++)
            runs[side][run] = nn_concatenate(
                (nn_value *[]){carried(users, x, pairs[first].user_domain, side), items}, 2);
    }
    nn_value *sum = NULL;
    for (int side = 0; side < domains; side++) {
        nn_value *term = recommender(&self->of[side], &self->design, runs[side], run);
        if (domains > 1)
            term = nn_multiply(term, shares(self, tape, pairs, count, side));
        sum = sum ? nn_add(sum, term) : term;
    }
    return sum;
}
