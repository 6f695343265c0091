/* The stored form: the design's fields under their own names, with `depth` lines under
 * layers/; `visitors` i4 [items]; the parameters under network/; and the facts under facts/. */

#include "filters/models/gnn/scoring.h"

#include "filters/math/multiply.h"
#include "filters/models/factors.h"
#include "filters/models/gnn/cues.h"
#include "filters/models/gnn/travellers.h"
#include "filters/models/scores.h"

#include <math.h>
#include <sys/param.h>

/* Places and travellers that are scored together, so that their numbers stay in the cache. */
enum { TILE = 512, PARTY = 64 };

typedef struct {
    full_scorer scorer;
    facts facts;
    gnn_network network;
    dictionary *items;
    float *vectors; /* the places', tile by tile: each [factors, the tile's places] */
    sights sights;  /* [items] */
} state;

void gnn_store(const gnn_network *network, const parts *known, parts *weights) {
    SCRATCH(scratch);
    const gnn_design *design = &network->design;
    parts_put_number(weights, "depth", design->layers.count);
    for (int at = 0; at < design->layers.count; at++)
        parts_put_text(weights, text_format(scratch, "layers/%d", at), design->layers.values[at]);
    parts_put_number(weights, "graph", design->graph);
    parts_put_number(weights, "objective", design->objective);
    parts_put_number(weights, "head", design->head);
    parts_put_number(weights, "factors", (double)design->factors);
    parts_put_number(weights, "most_visits", (double)design->most_visits);
    parts_put(weights, "visitors", ELEMENT_I32, SHAPE(network->places->rows), network->visitors);
    nn_network_put(network->parameters, parts_child(weights, "network"));
    parts_put_all(parts_child(weights, "facts"), known);
}

static status get_design(arena *memory, const parts *weights, gnn_design *found) {
    double depth, graph, objective, head, factors, most_visits; // NOLINT(*-isolate-declaration)
    TRY(factors_get_setting(weights, "depth", 0, MOST_LAYERS, &depth));
    TRY(factors_get_setting(weights, "graph", 0, GRAPH_STAR, &graph));
    TRY(factors_get_setting(weights, "objective", 0, OBJECTIVE_LABEL, &objective));
    TRY(factors_get_setting(weights, "head", 0, HEAD_REGRESSION, &head));
    TRY(factors_get_setting(weights, "factors", 1, MOST_FACTORS, &factors));
    TRY(factors_get_setting(weights, "most_visits", 1, MOST_VISITS, &most_visits));
    *found = (gnn_design){.layers = {(int)depth, NEW(memory, const char *, depth + 1)},
                          .graph = (visit_graph_form)graph,
                          .objective = (gnn_objective)objective,
                          .head = (gnn_head)head,
                          .factors = (int64_t)factors,
                          .most_visits = (int64_t)most_visits};
    for (int at = 0; at < found->layers.count; at++)
        TRY(parts_get_text(weights, text_format(memory, "layers/%d", at),
                           &found->layers.values[at]));
    return OK;
}

static void lay_out_places(arena *memory, state *self) {
    SCRATCH(scratch);
    const gnn_network *network = &self->network;
    int32_t count = network->places->rows;
    int64_t factors = network->design.factors;
    int32_t *items = NEW(scratch, int32_t, count);
    for (int32_t item = 0; item < count; item++)
        items[item] = item;
    self->sights = sights_of(network, items, count, false,
                             NEW(memory, float, (int64_t)FLOATS_PER_SIGHT *count));
    self->vectors = NEW(memory, float, count *factors);
    nn_tape *tape = nn_tape_new(scratch, network->parameters, NN_SCORING, 1);
    for (int32_t first = 0; first < count; first += TILE) {
        nn_tape_reset(tape, 0);
        nn_value *tile = gnn_place_vectors(network, tape, items + first, MIN(TILE, count - first));
        matrix_transpose(&(matrix){tile->rows, tile->width, tile->values},
                         self->vectors + first * factors);
    }
}

/* Some queries, and what the network makes of them. */
typedef struct {
    int32_t first; /* among all that were asked */
    traveller shown[PARTY];
    matrix query_rows; /* [count, factors or 1] */
    matrix weights;    /* [count, CUES], or no rows */
} party;

static matrix matrix_of(const nn_value *value) {
    return (matrix){value->rows, value->width, value->values};
}

static void consider(const state *self, nn_tape *tape, const queries *asked, party *guests) {
    const gnn_network *network = &self->network;
    int32_t count = MIN(PARTY, asked->count - guests->first);
    nn_tape_reset(tape, 0);
    for (int32_t at = 0; at < count; at++)
        guests->shown[at] = traveller_asking(network, tape, asked, guests->first + at, self->items);
    nn_value *summaries = gnn_summaries(network, tape, guests->shown, count, false);
    guests->query_rows = matrix_of(nn_dense(summaries, network->query, ACTIVATION_NONE));
    if (network->cues.weights)
        guests->weights = matrix_of(nn_dense(summaries, network->cues, ACTIVATION_NONE));
}

/* scores: [the party, the tile's places] */
static void match_tile(const state *self, const party *guests, int32_t first, matrix *scores) {
    const matrix *query_rows = &guests->query_rows;
    if (gnn_predicts_numbers(&self->network.design)) {
        for (int32_t who = 0; who < scores->rows; who++)
            for (int32_t at = 0; at < scores->width; at++)
                matrix_row(scores, who)[at] =
                    -fabsf(query_rows->values[who] - gnn_place_number(&self->network, first + at));
        return;
    }
    const float *vectors = self->vectors + (int64_t)first * query_rows->width;
    multiply((multiplication){.rows = scores->rows,
                              .depth = query_rows->width,
                              .width = scores->width,
                              .left = strided_rows(query_rows->values, query_rows->width),
                              .right = strided_rows(vectors, scores->width),
                              .out = scores->values});
}

/* room: [(the party + 2) * TILE] */
static void score_party(const state *self, const party *guests, const score_sink *sink,
                        float *room) {
    for (int32_t first = 0; first < self->sights.count; first += TILE) {
        sights tile = sights_part(&self->sights, first, MIN(TILE, self->sights.count - first));
        matrix scores = {guests->query_rows.rows, tile.count, room + 2L * TILE};
        match_tile(self, guests, first, &scores);
        for (int32_t who = 0; who < scores.rows; who++) {
            if (guests->weights.rows > 0) {
                cues measured = cues_measure(&self->network, &guests->shown[who], &tile, room);
                cues_add(&measured, matrix_row(&guests->weights, who), matrix_row(&scores, who));
            }
            sink_take(sink, guests->first + who, first, matrix_row(&scores, who), tile.count);
        }
    }
}

static void score_all(const void *loaded, const queries *asked, const score_sink *sink) {
    SCRATCH(scratch);
    const state *self = loaded;
    nn_tape *tape = nn_tape_new(scratch, self->network.parameters, NN_SCORING, 1);
    float *room = NEW(scratch, float, (MIN(PARTY, asked->count) + 2) * TILE);
    for (party guests = {0}; guests.first < asked->count; guests.first += PARTY) {
        consider(self, tape, asked, &guests);
        score_party(self, &guests, sink, room);
    }
}

static status get_visitors(const parts *weights, gnn_network *network) {
    const tensor *stored;
    TRY(parts_get(weights, "visitors", ELEMENT_I32, SHAPE(network->places->rows), &stored));
    network->visitors = stored->data;
    for (int32_t item = 0; item < network->places->rows; item++)
        if (network->visitors[item] < 0)
            return refuse("the part '%s' holds a negative count", stored->name);
    return OK;
}

status gnn_load(model *self, const parts *weights) {
    state *loaded = NEW(self->memory, state, 1);
    *loaded = (state){.scorer = {score_all}, .items = self->items};
    gnn_design design;
    TRY(get_design(self->memory, weights, &design));
    TRY(facts_load(self->memory, parts_child(weights, "facts"), self->users->count,
                   self->items->count, &loaded->facts));
    nn_network *parameters = nn_network_open(self->memory, parts_child(weights, "network"));
    TRY(gnn_network_new(parameters, &design, &loaded->facts, &loaded->network));
    TRY(get_visitors(weights, &loaded->network));
    lay_out_places(self->memory, loaded);
    const table *profile = loaded->facts.travellers.encoder.layout;
    self->profile = profile->width > 0 ? profile : NULL;
    self->details = loaded->facts.details;
    if (self->details && self->items->ends) /* validation has no ids */
        dictionary_index(self->items);
    self->state = loaded;
    return OK;
}

bool gnn_answers(const model *self, const queries *asked, int32_t query) {
    const state *loaded = self->state;
    int32_t user = queries_identity(asked, query);
    return sparse_length(&asked->taken.liked, query) > 0 ||
           (self->profile && queries_have_profile(asked, query)) ||
           (user != NO_CODE && loaded->facts.profiled[user]);
}
