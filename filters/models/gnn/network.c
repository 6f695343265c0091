#include "filters/models/gnn/network.h"

#include "filters/models/gnn/cues.h"

#define PLACE_DEVIATION 0.03

static bool is_star(const gnn_network *self) {
    return self->design.graph == GRAPH_STAR;
}

/* A node's features are those of visit_graphs.h, then a place's attributes, then 1 for a place. */
static gnn_widths widths_of(const gnn_network *self) {
    int32_t values = self->facts->value_encoder.width;
    int32_t own = is_star(self) ? self->facts->travellers.encoder.width : values;
    return (gnn_widths){.nodes = own + self->facts->places.encoder.width + 1,
                        .edges = is_star(self) ? values : 0,
                        .places = (int32_t)self->design.factors};
}

/* A new head puts popular and near places first, whoever asks. */
static void declare_head(gnn_network *self) {
    const gnn_design *design = &self->design;
    int32_t summary =
        self->layers.width * (is_star(self) ? 2 : 1) + self->facts->travellers.encoder.width;
    int32_t width = gnn_predicts_numbers(design) ? 1 : (int32_t)design->factors;
    self->query = gnn_quiet_layer(self->parameters, "query", summary, width, 0.3F);
    if (design->objective != OBJECTIVE_HIDDEN)
        return;
    self->cues = gnn_quiet_layer(self->parameters, "cues", summary, CUES, 0);
    if (!self->parameters->saved && design->head == HEAD_CLASSIFICATION)
        for (int at = 0; at < CUES; at++)
            self->cues.bias->values[at] = at == CUE_POPULARITY ? 0.5F : 1;
}

status gnn_network_new(nn_network *parameters, const gnn_design *design, const facts *known,
                       gnn_network *made) {
    architecture plan;
    TRY(architecture_read(parameters->memory, &design->layers, &plan));
    gnn_network self = {.design = *design, .facts = known, .parameters = parameters};
    const matrix *features = &known->places.features;
    int32_t factors = (int32_t)design->factors;
    self.places = nn_table_new(parameters, "places", features->rows, factors, PLACE_DEVIATION);
    if (features->width > 0)
        self.attributes = gnn_quiet_layer(parameters, "attributes", features->width, factors, 0.1F);
    self.layers = gnn_layers_new(parameters, &plan, widths_of(&self));
    declare_head(&self);
    *made = self;
    return nn_network_check(parameters);
}

static void *on_tape(nn_tape *tape, const void *data, int64_t count, size_t size) {
    return memcpy(nn_scratch(tape, (size_t)count * size), data, (size_t)count * size);
}

static nn_graphs *join_nodes(nn_tape *tape, const visit_graphs *built) {
    const sparse *edges = &built->edges;
    int64_t count = sparse_entries(edges);
    int32_t *targets = NN_NEW(tape, int32_t, count);
    for (int32_t node = 0; node < edges->rows; node++)
        FOR_ENTRIES (at, edges, node)
            targets[at] = node;
    nn_sequences members = {built->count,
                            on_tape(tape, built->firsts, built->count + 1, sizeof(int32_t))};
    return nn_graphs_new(
        tape, members,
        (nn_edges){.count = (int32_t)count,
                   .sources = on_tape(tape, edges->indices, count, sizeof(int32_t)),
                   .targets = targets,
                   .weights = on_tape(tape, edges->values, count, sizeof(float)),
                   .width = built->edge_width,
                   .features = on_tape(tape, built->edge_features, count * built->edge_width,
                                       sizeof(float))});
}

static nn_value *node_features(const gnn_network *self, nn_tape *tape, const visit_graphs *built) {
    const matrix *attributes = &self->facts->places.features;
    matrix own = {built->edges.rows, built->node_width, built->node_features};
    matrix all = {own.rows, widths_of(self).nodes};
    all.values = NN_ZEROS(tape, float, (int64_t)all.rows *all.width);
    for (int32_t node = 0; node < all.rows; node++) {
        float *row = matrix_row(&all, node);
        memcpy(row, matrix_row(&own, node), own.width * sizeof(float));
        if (built->items[node] == NO_CODE)
            continue;
        memcpy(row + own.width, matrix_row(attributes, built->items[node]),
               attributes->width * sizeof(float));
        row[all.width - 1] = 1;
    }
    return nn_input(tape, all.values, all.rows, all.width);
}

/* [count]: each item's row of `places`, or -1. */
static int32_t *place_rows(const gnn_network *self, nn_tape *tape, const int32_t *items,
                           int32_t count) {
    int32_t *rows = NN_NEW(tape, int32_t, count);
    for (int32_t at = 0; at < count; at++)
        rows[at] = items[at] != NO_CODE && gnn_learns_place(self, items[at]) ? items[at] : -1;
    return rows;
}

/* [nodes, layers.width]. Cliques of no visits have no nodes, and then it is one row of zeros. */
static nn_value *node_results(const gnn_network *self, nn_tape *tape, const visit_graphs *built) {
    if (built->edges.rows == 0)
        return nn_input(tape, NN_ZEROS(tape, float, self->layers.width), 1, self->layers.width);
    gnn_input input = {.graphs = join_nodes(tape, built),
                       .features = node_features(self, tape, built),
                       .places = self->places,
                       .rows = place_rows(self, tape, built->items, built->edges.rows)};
    return gnn_layers_apply(&self->layers, &input);
}

/* The nodes of places, and for each row of the summaries its traveller. */
typedef struct {
    int32_t *nodes;  /* [visits] */
    int32_t *starts; /* [travellers + 1]: in `nodes` */
    int32_t rows;
    int32_t *owners; /* [rows] */
} readout;

static readout readout_of(nn_tape *tape, const visit_graphs *built, bool by_place) {
    readout self = {.nodes = NN_NEW(tape, int32_t, built->edges.rows),
                    .starts = NN_NEW(tape, int32_t, built->count + 1),
                    .owners = NN_NEW(tape, int32_t, built->edges.rows + built->count)};
    int32_t visits = self.starts[0] = 0;
    for (int32_t who = 0; who < built->count; who++) {
        for (int32_t node = built->firsts[who]; node < built->firsts[who + 1]; node++)
            if (built->items[node] != NO_CODE)
                self.nodes[visits++] = node;
        self.starts[who + 1] = visits;
        while (self.rows < (by_place ? visits : who + 1))
            self.owners[self.rows++] = who;
    }
    return self;
}

static nn_value *profile_rows(nn_tape *tape, const traveller *shown, const readout *read,
                              int32_t width) {
    float *rows = NN_NEW(tape, float, (int64_t)read->rows *width);
    for (int64_t row = 0; row < read->rows; row++)
        memcpy(rows + row * width, shown[read->owners[row]].trip.profile, width * sizeof(float));
    return nn_input(tape, rows, read->rows, width);
}

nn_value *gnn_summaries(const gnn_network *self, nn_tape *tape, const traveller *shown,
                        int32_t count, bool by_place) {
    SCRATCH(scratch);
    int32_t profile_width = self->facts->travellers.encoder.width;
    itinerary *trips = NEW(scratch, itinerary, count);
    for (int32_t who = 0; who < count; who++)
        trips[who] = shown[who].trip;
    visit_graphs built = visit_graphs_build(scratch, self->design.graph, trips, count,
                                            self->facts->value_encoder.width, profile_width);
    nn_value *nodes = node_results(self, tape, &built);
    readout read = readout_of(tape, &built, by_place);

    nn_value *pieces[3] = {nn_gather(nodes, read.nodes, read.starts[count])};
    int used = 1;
    if (!by_place)
        pieces[0] = nn_pool(pieces[0], (nn_sequences){count, read.starts}, NN_POOL_MEAN);
    if (is_star(self)) {
        int32_t *centres = NN_NEW(tape, int32_t, read.rows);
        for (int32_t row = 0; row < read.rows; row++)
            centres[row] = built.firsts[read.owners[row]];
        pieces[used++] = nn_gather(nodes, centres, read.rows);
    }
    if (profile_width > 0)
        pieces[used++] = profile_rows(tape, shown, &read, profile_width);
    return nn_concatenate(pieces, used);
}

nn_value *gnn_place_vectors(const gnn_network *self, nn_tape *tape, const int32_t *items,
                            int32_t count) {
    nn_value *own = nn_embed(tape, self->places, place_rows(self, tape, items, count), count);
    const matrix *all = &self->facts->places.features;
    if (all->width == 0)
        return own;
    nn_value *features =
        nn_gather(nn_input(tape, all->values, all->rows, all->width), items, count);
    return nn_add(own, nn_dense(features, self->attributes, ACTIVATION_NONE));
}
