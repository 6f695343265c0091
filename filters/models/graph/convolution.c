#include "filters/models/graph/convolution.h"

#include "filters/nn/operations.h"

#define FIRST_DEVIATION 0.1

const char *const rate_schedule_names[] = {"linear", "constant", NULL};

const port convolution_inputs[] = {
    {"graph", "graph",
     "the edges to propagate over; by default, the liked pairs with their strengths",
     .optional = true},
    {0},
};

convolution convolution_new(nn_network *network, const convolution_design *design,
                            const convolution_settings *with, int32_t nodes) {
    convolution self = {design, *with, network};
    int32_t factors = (int32_t)with->factors;
    for (int at = 0; design->interacts && at < with->layers; at++)
        self.transforms[at] = nn_layer_new(network, text_format(network->memory, "layer%d", at + 1),
                                           2 * factors, factors);
    if (nodes > 0)
        self.table = nn_parameter_new(network, "table", nodes, factors, 0, FIRST_DEVIATION);
    return self;
}

int64_t convolution_width(const convolution_design *design, const convolution_settings *with) {
    return with->factors * (design->interacts ? with->layers + 1 : 1);
}

static nn_value *rows_at(nn_value *layer, const nn_nodes *wanted) {
    return wanted ? nn_gather(layer, wanted->nodes, wanted->count) : layer;
}

/* No later layer reads the last one, so it is found for the wanted nodes alone. */
void convolution_layers(const convolution *self, nn_tape *tape, const nn_nodes *wanted,
                        nn_value **layers) {
    const float *sending = nn_node_dropout(tape, self->table->rows, self->with.node_dropout);
    nn_value *whole = nn_use(tape, self->table);
    for (int at = 0; at < self->with.layers; at++) {
        bool last = at + 1 == self->with.layers;
        layers[at] = rows_at(whole, wanted);
        nn_value *sent = sending ? nn_scale_rows(whole, sending) : whole;
        nn_value *received = nn_propagate(sent, &self->joined.graph, last ? wanted : NULL);
        if (sending)
            nn_release(sent);
        nn_value *next = received;
        if (self->design->interacts) {
            next = nn_interact(last ? layers[at] : whole, received, self->transforms[at],
                               self->with.message_dropout);
            nn_release(received);
        }
        if (wanted)
            nn_release(whole);
        whole = next;
    }
    layers[self->with.layers] = whole;
}
