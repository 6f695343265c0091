/* A trained convolution, as it is saved and scored.
 *
 * The vectors are those of factors.h, with a column for the items' biases. The weights also hold
 * `messages` [items, layers * factors]: what each item sends from each layer but the last. A new
 * user is one more node, who receives them and changes no other. Their layer 0 was never learned,
 * so `own_map` times the first thing that they receive stands for it. Without interaction all
 * that is linear, so an item's messages are stored already combined, as [items, factors]. */

#include "filters/math/floats.h"
#include "filters/math/gather.h"
#include "filters/math/multiply.h"
#include "filters/math/solvers/inverse.h"
#include "filters/math/vector.h"
#include "filters/models/graph/convolution.h"
#include "filters/models/saved.h"
#include "filters/nn/operations.h"

#include <math.h>
#include <omp.h>
#include <sys/param.h>

enum { BIAS_COLUMNS = 1, BLOCK_ROWS = 256, MOST_SAMPLED = 4096 };

static int32_t message_width(const convolution *self) {
    return (int32_t)(self->with.factors * (self->design->interacts ? self->with.layers : 1));
}

/* Fills own_map by ridge regression, from what users first receive to their layer 0. */
static void fit_own_map(const convolution *self, float *own_map) {
    SCRATCH(scratch);
    int32_t width = self->table->width;
    int32_t stride = 1 + self->nodes.users / MOST_SAMPLED;
    matrix first = {self->table->rows, width, self->table->values};
    matrix received = matrix_new(scratch, howmany(self->nodes.users, stride), width);
    for (int32_t at = 0; at < received.rows; at++)
        gather_rows(&(gathering){&self->joined.graph.incoming, &first}, at * stride, 1,
                    matrix_row(&received, at));

    matrix gram = matrix_new(scratch, width, width);
    matrix moments = matrix_new(scratch, width, width);
    strided inputs = strided_rows(received.values, width);
    multiply((multiplication){width, received.rows, width, strided_columns(received.values, width),
                              inputs, gram.values});
    multiply((multiplication){width, received.rows, width,
                              strided_columns(first.values, (int64_t)stride * width), inputs,
                              moments.values});
    double squares = pow(vector_norm(received.values, received.rows * width), 2);
    for (int32_t at = 0; at < width; at++)
        matrix_row(&gram, at)[at] += (float)(squares / received.rows);
    if (symmetric_invert(gram.values, width)) /* or nobody receives anything, and zeros will do */
        multiply((multiplication){width, width, width, strided_rows(moments.values, width),
                                  strided_rows(gram.values, width), own_map});
}

/* received: [rows, factors] */
static nn_value *guess_own(const convolution *self, nn_value *received) {
    return nn_products(received,
                       nn_input(received->tape, self->own_map, received->width, received->width));
}

static nn_value *combine_own(const convolution *self, nn_value *const *layers) {
    return self->design->combine(layers, (int)self->with.layers + 1);
}

/* What is stored of some nodes. layers: [with.layers + 1] of [count, factors]; nodes: [count] */
typedef nn_value *describer(const convolution *self, nn_value **layers, const int32_t *nodes);

static nn_value *vectors_of(const convolution *self, nn_value **layers, const int32_t *nodes) {
    (void)nodes;
    nn_value *vectors = combine_own(self, layers);
    return self->with.loss == OBJECTIVE_SOFTMAX ? nn_normalize(vectors) : vectors;
}

static nn_value *messages_of(const convolution *self, nn_value **layers, const int32_t *nodes) {
    int count = (int)self->with.layers;
    nn_tape *tape = layers[0]->tape;
    nn_value *shifted[MOST_LAYERS + 1] = {guess_own(self, layers[0])};
    for (int at = 0; at < count; at++)
        shifted[at + 1] = layers[at];
    nn_value *sent =
        self->design->interacts ? nn_concatenate(layers, count) : combine_own(self, shifted);
    nn_value *sending = nn_input(tape, self->joined.to_newcomer, self->table->rows, 1);
    return nn_scale_rows(sent, nn_gather(sending, nodes, sent->rows)->values);
}

static nn_value *rows_on(nn_tape *tape, const nn_value *layer, const int32_t *nodes,
                         int32_t count) {
    return nn_gather(nn_input(tape, layer->values, layer->rows, layer->width), nodes, count);
}

/* It goes a block at a time, so as to need no other table of this size. nodes: [out->rows] */
static void fill(const convolution *self, nn_value *const *layers, describer *describe,
                 const int32_t *nodes, matrix *out) {
    SCRATCH(scratch);
    nn_tape *tape = nn_tape_new(scratch, self->network, NN_SCORING, 1);
    for (int32_t first = 0; first < out->rows; first += BLOCK_ROWS) {
        int32_t count = MIN(BLOCK_ROWS, out->rows - first);
        nn_tape_reset(tape, 0);
        nn_value *block[MOST_LAYERS + 1] = {rows_on(tape, layers[0], nodes + first, count)};
        for (int at = 1; at <= self->with.layers; at++)
            block[at] = rows_on(tape, layers[at], nodes + first, count);
        const nn_value *found = describe(self, block, nodes + first);
        for (int64_t row = 0; row < count; row++)
            memcpy(matrix_row(out, first + row), found->values + row * found->width,
                   found->width * sizeof(float));
    }
}

/* A score is then the cosine plus the prior, in units of the temperature. */
static void add_biases(const objective *aim, const sparse *liked, embeddings *fitted) {
    for (int32_t user = 0; user < fitted->users.rows; user++) {
        float *vector = matrix_row(&fitted->users, user);
        vector[fitted->factors] = 1;
        if (sparse_length(liked, user) == 0)
            memset(vector, 0, fitted->users.width * sizeof(float));
    }
    for (int32_t item = 0; aim->kind == OBJECTIVE_SOFTMAX && item < fitted->items.rows; item++)
        matrix_row(&fitted->items, item)[fitted->factors] =
            (float)aim->temperature * aim->priors[aim->nodes->item_nodes[item]];
}

static void store_transforms(const convolution *self, parts *weights) {
    for (int at = 0; at < self->network->count; at++) {
        const nn_parameter *each = self->network->parameters[at];
        if (each != self->table)
            memcpy(parts_add(weights, each->name, ELEMENT_F32, SHAPE(each->rows, each->width)),
                   each->values, sizeof(float) * each->rows * each->width);
    }
}

void convolution_store(convolution *self, const objective *aim, const training *data,
                       parts *weights) {
    SCRATCH(scratch);
    nn_value *layers[MOST_LAYERS + 1];
    convolution_layers(self, nn_tape_new(scratch, self->network, NN_SCORING, omp_get_max_threads()),
                       NULL, layers);

    embeddings fitted =
        factors_add(weights, data, convolution_width(self->design, &self->with), BIAS_COLUMNS);
    self->own_map =
        parts_add(weights, "own_map", ELEMENT_F32, SHAPE(self->with.factors, self->with.factors));
    fit_own_map(self, self->own_map);
    matrix messages = {fitted.items.rows, message_width(self)};
    messages.values =
        parts_add(weights, "messages", ELEMENT_F32, SHAPE(messages.rows, messages.width));
    fill(self, layers, vectors_of, self->nodes.user_nodes, &fitted.users);
    fill(self, layers, vectors_of, self->nodes.item_nodes, &fitted.items);
    fill(self, layers, messages_of, self->nodes.item_nodes, &messages);
    add_biases(aim, &data->taken.liked, &fitted);

    parts_put_number(weights, "cosine", aim->kind == OBJECTIVE_SOFTMAX);
    parts_put_number(weights, "layers", (double)self->with.layers);
    parts_put_number(weights, "receiver_power", receiver_power(self->with.normalization));
    store_transforms(self, weights);
}

typedef struct {
    convolution net; /* without a table or a graph */
    matrix messages;
    double receiver_power;
    double cosine; /* 1 if vectors are cut to length 1, else 0 */
} newcomers;

/* received: [layers, factors] */
static const float *interact(const newcomers *self, arena *memory, const float *received) {
    const convolution *net = &self->net;
    int32_t factors = (int32_t)net->with.factors;
    nn_tape *tape = nn_tape_new(memory, net->network, NN_SCORING, 1);
    nn_value *layers[MOST_LAYERS + 1] = {guess_own(net, nn_input(tape, received, 1, factors))};
    for (int64_t at = 0; at < net->with.layers; at++)
        layers[at + 1] =
            nn_interact(layers[at], nn_input(tape, received + at * factors, 1, factors),
                        net->transforms[at], 0);
    return combine_own(net, layers)->values;
}

static void fold(const void *context, const embeddings *fitted, const queries *asked, int32_t query,
                 float *vector) {
    const newcomers *self = context;
    const sparse *liked = &asked->taken.liked;
    double degree = sparse_row_sum(liked, query);
    if (degree == 0)
        return;
    SCRATCH(scratch);
    float received[MOST_FACTORS];
    gather_rows(&(gathering){liked, &self->messages}, query, 1, received);
    floats_scale(received, received, (float)pow(degree, -self->receiver_power),
                 self->messages.width, false);
    const float *combined =
        self->net.design->interacts ? interact(self, scratch, received) : received;
    double length = vector_norm(combined, fitted->factors);
    if (length == 0)
        return;
    floats_scale(vector, combined, self->cosine > 0 ? (float)(1 / length) : 1, fitted->factors,
                 false);
    vector[fitted->factors] = 1;
}

status convolution_load(const convolution_design *design, model *self, const parts *weights) {
    newcomers *loaded = NEW(self->memory, newcomers, 1);
    embeddings fitted;
    int32_t layers;
    TRY(factors_load(self, weights, BIAS_COLUMNS, fold, loaded, &fitted));
    TRY(saved_integer(weights, "layers", 1, MOST_LAYERS, &layers));
    TRY(saved_number(weights, "cosine", 0, 1, &loaded->cosine));
    TRY(saved_number(weights, "receiver_power", 0, 1, &loaded->receiver_power));

    convolution_settings with = {.layers = layers};
    with.factors = fitted.factors / (design->interacts ? with.layers + 1 : 1);
    if (convolution_width(design, &with) != fitted.factors)
        return refuse("the model's %d factors do not suit %d layers", fitted.factors, layers);
    loaded->net = convolution_new(nn_network_open(self->memory, weights), design, &with, 0);
    TRY(nn_network_check(loaded->net.network));

    const tensor *own_map;
    TRY(parts_get(weights, "own_map", ELEMENT_F32, SHAPE(with.factors, with.factors), &own_map));
    loaded->net.own_map = own_map->data;
    const tensor *messages;
    int32_t width = message_width(&loaded->net);
    TRY(parts_get(weights, "messages", ELEMENT_F32, SHAPE(fitted.items.rows, width), &messages));
    loaded->messages = (matrix){fitted.items.rows, width, messages->data};
    return OK;
}
