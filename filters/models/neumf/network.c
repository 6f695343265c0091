#include "filters/models/neumf/network.h"

#define TABLE_DEVIATION 0.01

const char *const neumf_form_names[] = {"both", "gmf", "mlp", NULL};

static nn_parameter *declare_table(const neumf *self, const char *side, const char *part,
                                   int32_t rows) {
    nn_parameter *vectors =
        nn_table_new(self->network, text_format(self->network->memory, "%s/%s", side, part), rows,
                     (int32_t)self->with->factors, TABLE_DEVIATION);
    vectors->by_rows = self->with->sparse_updates;
    return vectors;
}

neumf_tables neumf_tables_new(const neumf *self, const char *side, int32_t rows) {
    neumf_tables tables = {0};
    if (self->with->form != FORM_MLP)
        tables.gmf = declare_table(self, side, "gmf", rows);
    if (self->with->form != FORM_GMF)
        tables.mlp = declare_table(self, side, "mlp", rows);
    return tables;
}

/* It starts as a plain dot product. */
static void declare_gmf(neumf *self) {
    int32_t factors = (int32_t)self->with->factors;
    self->gmf.weights = nn_parameter_new(self->network, "gmf/weights", factors, 1, 1, 0);
    self->gmf.weights->decays = false;
    self->gmf.bias = nn_row_new(self->network, "gmf", "bias", 1, 0);
}

static void declare_mlp(neumf *self) {
    nn_network *network = self->network;
    const integer_list *hidden = &self->with->hidden;
    int32_t factors = (int32_t)self->with->factors;
    int32_t inputs = (int32_t)hidden->values[0];
    self->user_layer = nn_layer_new(network, "mlp/users", factors, inputs);
    self->item_layer.weights = nn_weights_new(network, "mlp/items", "weights", factors, inputs);
    for (int at = 1; at <= hidden->count; at++) {
        int32_t outputs = at < hidden->count ? (int32_t)hidden->values[at] : 1;
        const char *name = text_format(network->memory, "mlp/%d", at);
        self->layers[at - 1] = nn_layer_new(network, name, inputs, outputs);
        inputs = outputs;
    }
}

neumf neumf_declare(nn_network *network, const neumf_settings *with, int32_t items) {
    neumf self = {.with = with, .network = network, .item_count = items};
    self.items = neumf_tables_new(&self, "items", items);
    if (with->form != FORM_MLP)
        declare_gmf(&self);
    if (with->form != FORM_GMF)
        declare_mlp(&self);
    return self;
}

static neumf_half look_up(nn_tape *tape, neumf_tables tables, nn_layer layer, const int32_t *rows,
                          int32_t count) {
    neumf_half half = {0};
    if (tables.gmf)
        half.gmf = nn_embed(tape, tables.gmf, rows, count);
    if (tables.mlp)
        half.mlp = nn_dense(nn_embed(tape, tables.mlp, rows, count), layer, ACTIVATION_NONE);
    return half;
}

neumf_half neumf_users(const neumf *self, nn_tape *tape, const int32_t *users, int32_t count) {
    return look_up(tape, self->users, self->user_layer, users, count);
}

neumf_half neumf_items(const neumf *self, nn_tape *tape, const int32_t *items, int32_t count) {
    return look_up(tape, self->items, self->item_layer, items, count);
}

neumf_half neumf_gather(neumf_half half, const int32_t *rows, int32_t count) {
    return (neumf_half){half.gmf ? nn_gather(half.gmf, rows, count) : NULL,
                        half.mlp ? nn_gather(half.mlp, rows, count) : NULL};
}

static nn_value *mlp_logits(const neumf *self, nn_value *users, nn_value *items) {
    nn_value *level = nn_activate(nn_add(users, items), ACTIVATION_RELU);
    for (int at = 0, depth = self->with->hidden.count; at < depth; at++)
        level = nn_dense(nn_dropout(level, self->with->dropout), self->layers[at],
                         at + 1 < depth ? ACTIVATION_RELU : ACTIVATION_NONE);
    return level;
}

nn_value *neumf_logits(const neumf *self, neumf_half users, neumf_half items) {
    if (!users.gmf)
        return mlp_logits(self, users.mlp, items.mlp);
    nn_value *gmf = nn_dense(nn_multiply(users.gmf, items.gmf), self->gmf, ACTIVATION_NONE);
    return users.mlp ? nn_add(gmf, mlp_logits(self, users.mlp, items.mlp)) : gmf;
}

nn_value *neumf_loss(void *context, nn_tape *tape, const neural_batch *batch) {
    const neumf *self = context;
    int32_t size = neural_batch_size(batch);
    neumf_half users = neumf_gather(neumf_users(self, tape, batch->users, batch->count),
                                    neural_batch_rows(tape, batch), size);
    nn_value *logits = neumf_logits(self, users, neumf_items(self, tape, batch->items, size));
    return nn_logit_cross_entropy(logits, neural_batch_targets(tape, batch));
}
