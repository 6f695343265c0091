#include "filters/models/gnn/scoring.h"

#include "filters/math/multiply.h"
#include "filters/math/vector.h"
#include "filters/models/gnn/cues.h"
#include "filters/models/gnn/stored.h"
#include "filters/models/gnn/travellers.h"
#include "filters/models/scores.h"

#include <math.h>
#include <sys/param.h>

/* Places and travellers that are scored together, so that their numbers stay in the cache. */
enum { TILE = 512, PARTY = 64 };
/* A candidate that is scored apart costs as much as this many places of the whole catalogue. */
enum { GATHERING_COST = 16 };

typedef struct {
    const int32_t *items; /* [sights.count], at most TILE */
    float *vectors;       /* [factors, step] */
    int32_t step;
    sights sights;
} tile;

typedef struct {
    full_scorer scorer;
    gnn_network network;
    dictionary *items;
    tile *tiles; /* [tile_count]: every place, in order */
    int32_t tile_count;
} state;

static matrix matrix_of(const nn_value *value) {
    return (matrix){value->rows, value->width, value->values};
}

/* Its arrays are in `memory`. The tape is reset. */
static tile tile_of(arena *memory, const gnn_network *network, nn_tape *tape, const int32_t *items,
                    int32_t count) {
    /* A lone place is laid out twice, since `multiply` sums a single column in another order. */
    const int32_t twice[] = {items[0], items[0]};
    int32_t step = MAX(count, 2);
    int64_t size = step * network->design.factors;
    float *room = NEW(memory, float, size + (int64_t)count * FLOATS_PER_SIGHT);
    nn_tape_reset(tape, 0);
    matrix vectors = matrix_of(gnn_place_vectors(network, tape, count > 1 ? items : twice, step));
    matrix_transpose(&vectors, room);
    return (tile){items, room, step, sights_of(network, items, count, false, room + size)};
}

static void lay_out_places(arena *memory, state *self) {
    SCRATCH(scratch);
    int32_t count = self->network.places->rows;
    int32_t *items = NEW(memory, int32_t, count);
    for (int32_t item = 0; item < count; item++)
        items[item] = item;
    nn_tape *tape = nn_tape_new(scratch, self->network.parameters, NN_SCORING, 1);
    for (int32_t first = 0; first < count; first += TILE)
        PUSH(memory, self->tiles, self->tile_count) =
            tile_of(memory, &self->network, tape, items + first, MIN(TILE, count - first));
}

/* Some queries, and what the network makes of them. */
typedef struct {
    int32_t first; /* among all that were asked */
    traveller shown[PARTY];
    matrix query_rows; /* [count, factors or 1] */
    matrix weights;    /* [count, CUES], or no rows */
} party;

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

/* For the guests from `first` on. scores: [some guests, the tile's places] */
static void score_tile(const gnn_network *network, const party *guests, int32_t first,
                       const tile *places, matrix scores) {
    const float *own = matrix_row(&guests->query_rows, first);
    if (gnn_predicts_numbers(&network->design)) {
        for (int32_t who = 0; who < scores.rows; who++)
            for (int32_t at = 0; at < scores.width; at++)
                matrix_row(&scores, who)[at] =
                    -fabsf(own[who] - gnn_place_number(network, places->items[at]));
        return;
    }
    multiply((multiplication){.rows = scores.rows,
                              .depth = guests->query_rows.width,
                              .width = scores.width,
                              .left = strided_rows(own, guests->query_rows.width),
                              .right = strided_rows(places->vectors, places->step),
                              .out = scores.values});
    for (int32_t who = 0; guests->weights.rows > 0 && who < scores.rows; who++) {
        float room[2 * TILE];
        cues measured = cues_measure(network, &guests->shown[first + who], &places->sights, room);
        cues_add(&measured, matrix_row(&guests->weights, first + who), matrix_row(&scores, who));
    }
}

static void score_catalogue(const state *self, const party *guests, const score_sink *sink) {
    SCRATCH(scratch);
    matrix scores = matrix_new(scratch, guests->query_rows.rows, TILE);
    for (const tile *each = self->tiles; each < self->tiles + self->tile_count; each++) {
        scores.width = each->sights.count;
        score_tile(&self->network, guests, 0, each, scores);
        for (int32_t who = 0; who < scores.rows; who++)
            sink_take(sink, guests->first + who, each->items[0], matrix_row(&scores, who),
                      scores.width);
    }
}

static void score_candidates(const state *self, const party *guests, const score_sink *sink) {
    SCRATCH(scratch);
    nn_tape *tape = nn_tape_new(scratch, self->network.parameters, NN_SCORING, 1);
    for (int32_t who = 0; who < guests->query_rows.rows; who++) {
        const int64_t *starts = sink->candidates->starts + guests->first + who;
        for (int64_t at = starts[0]; at < starts[1]; at += TILE) {
            int32_t count = (int32_t)MIN(TILE, starts[1] - at);
            tile own =
                tile_of(scratch, &self->network, tape, sink->candidates->indices + at, count);
            score_tile(&self->network, guests, who, &own, (matrix){1, count, sink->scores + at});
            arena_free(own.vectors);
        }
    }
}

static void score_all(const void *loaded, const queries *asked, const score_sink *sink) {
    SCRATCH(scratch);
    const state *self = loaded;
    int64_t pairs = (int64_t)asked->count * self->network.places->rows;
    bool few = sink->candidates && sparse_entries(sink->candidates) * GATHERING_COST < pairs;
    nn_tape *tape = nn_tape_new(scratch, self->network.parameters, NN_SCORING, 1);
    for (party guests = {0}; guests.first < asked->count; guests.first += PARTY) {
        consider(self, tape, asked, &guests);
        (few ? score_candidates : score_catalogue)(self, &guests, sink);
    }
}

/* Above 1 for two places with coordinates, and more the nearer they are; otherwise a cosine. */
static float kinship(const gnn_network *network, int32_t one, int32_t other) {
    const spot *all = network->facts->places.spots;
    if (all && !isnan(all[one].x) && !isnan(all[other].x)) {
        float square = FAR_AWAY;
        spot there = all[other];
        nearness_lower(&square, (spots){&there.x, &there.y, &there.z}, 1, all[one]);
        return 1 + 1 / (1 + sqrtf(square));
    }
    if (!gnn_learns_place(network, one) || !gnn_learns_place(network, other))
        return 0;
    matrix own = {network->places->rows, network->places->width, network->places->values};
    const float *left = matrix_row(&own, one);
    const float *right = matrix_row(&own, other);
    return (float)(vector_dot(left, right, own.width) /
                   (vector_norm(left, own.width) * vector_norm(right, own.width)));
}

static void explain(const void *loaded, const inquiry *asked) {
    const gnn_network *network = &((const state *)loaded)->network;
    FOR_ENTRIES (at, &asked->liked, 0)
        for (int32_t place = 0; place < asked->count; place++)
            shortlist_offer(&asked->reasons[place], asked->liked.indices[at],
                            kinship(network, asked->liked.indices[at], asked->listed[place].item));
}

status gnn_load(model *self, const parts *weights) {
    state *loaded = NEW(self->memory, state, 1);
    *loaded = (state){.scorer = {score_all, explain}, .items = self->items};
    TRY(gnn_open(self->memory, weights, self->users->count, self->items->count, &loaded->network));
    lay_out_places(self->memory, loaded);
    const table *profile = loaded->network.facts->travellers.encoder.layout;
    self->profile = profile->width > 0 ? profile : NULL;
    self->details = loaded->network.facts->details;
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
           (user != NO_CODE && loaded->network.facts->profiled[user]);
}
