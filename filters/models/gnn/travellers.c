#include "filters/models/gnn/travellers.h"

#include "filters/models/coordinates.h"
#include "filters/models/supplied.h"

#include <math.h>
#include <sys/param.h>

static bool is_coordinate(const column *self) {
    return same(self->name, "latitude") || same(self->name, "longitude");
}

void dossier_forget(dossier *self, const facts *known, int position) {
    const encoder *profiles = &known->travellers.encoder;
    encoder_write(profiles, position, NULL, 0, self->profile);
    if (is_coordinate(profiles->layout->columns[position]))
        self->home = NOWHERE;
}

void dossier_forget_visit(dossier *self, const facts *known, int32_t visit) {
    for (int at = 0; at < known->value_encoder.layout->width; at++)
        encoder_write(&known->value_encoder, at, NULL, 0, matrix_row(&self->values, visit));
    self->weights[visit] = facts_weight(known, NAN);
}

static void recall_visit(dossier *self, const facts *known, int32_t user, int32_t visit) {
    int64_t entry = known->details && user != NO_CODE
                        ? sparse_find(&known->visits, user, self->items[visit])
                        : -1;
    if (entry < 0) {
        dossier_forget_visit(self, known, visit);
        return;
    }
    memcpy(matrix_row(&self->values, visit), matrix_row(&known->values, entry),
           self->values.width * sizeof(float));
    self->weights[visit] = known->weights ? known->weights[entry] : 1;
}

static void recall_profile(dossier *self, const facts *known, int32_t user) {
    const description *all = &known->travellers;
    self->home = user != NO_CODE && all->spots ? all->spots[user] : NOWHERE;
    if (user != NO_CODE)
        memcpy(self->profile, matrix_row(&all->features, user), all->encoder.width * sizeof(float));
    for (int at = 0; user == NO_CODE && at < all->encoder.layout->width; at++)
        dossier_forget(self, known, at);
}

dossier dossier_open(const gnn_network *network, nn_tape *tape, int32_t user, const int32_t *items,
                     int32_t count, generator *draws) {
    const facts *known = network->facts;
    int32_t kept = (int32_t)MIN(count, network->design.most_visits);
    int32_t width = known->value_encoder.width;
    /* One block, since a batch opens hundreds. */
    float *room = NN_NEW(tape, float, (int64_t)kept *(2 + width) + known->travellers.encoder.width);
    dossier self = {.items = (int32_t *)room, .weights = room + kept};
    self.values = (matrix){kept, width, self.weights + kept};
    self.profile = matrix_row(&self.values, kept);
    for (int32_t at = 0; at < count; at++) {
        if (kept < count && (int32_t)random_below(draws, count - at) >= kept - self.count)
            continue;
        self.items[self.count] = items[at];
        recall_visit(&self, known, user, self.count++);
    }
    recall_profile(&self, known, user);
    return self;
}

static void take_profile(dossier *self, const facts *known, const queries *asked, int32_t query) {
    const encoder *profiles = &known->travellers.encoder;
    const column *north = queries_attribute(asked, query, "latitude", COLUMN_NUMBER);
    const column *east = queries_attribute(asked, query, "longitude", COLUMN_NUMBER);
    bool moves = known->travellers.spots && (north || east);
    if (moves) {
        SCRATCH(scratch);
        coordinates found =
            coordinates_read(scratch, table_view(scratch, asked->profiles, query, 1));
        self->home = north && east ? spot_at(*found.latitudes, *found.longitudes) : NOWHERE;
    }
    for (int at = 0; at < profiles->layout->width; at++) {
        const column *own = profiles->layout->columns[at];
        const column *given = queries_attribute(asked, query, own->name, own->type);
        if (moves && is_coordinate(own) && isnan(self->home.x))
            dossier_forget(self, known, at);
        else if (given)
            encoder_write(profiles, at, given, query, self->profile);
    }
}

/* A row for each of the dossier's visits, with those details that came with the query's history.
 * NULL if none did. */
static table *supplied_details(arena *memory, const dossier *self, const facts *known,
                               const queries *asked, int32_t query, dictionary *items) {
    const supplied_histories *given = &asked->supplied;
    if (!known->details || !supplied_with(asked, query))
        return NULL;
    text_list names = {0};
    for (int at = 0; at < known->details->width; at++)
        if (table_find(given->rows, known->details->columns[at]->name))
            PUSH(memory, names.values, names.count) = known->details->columns[at]->name;
    if (names.count == 0)
        return NULL;
    const int32_t *starts = given->by_user.starts + given->codes[query];
    int32_t count = starts[1] - starts[0];
    int64_t *own = NEW(memory, int64_t, count);
    for (int32_t at = 0; at < count; at++)
        own[at] = given->by_user.rows[starts[0] + at];
    const table *rows = table_take(memory, given->rows, own, count);
    const column *named = table_find(rows, "item");
    events visits = {count, NEW(memory, int32_t, count), NEW(memory, int32_t, count)};
    for (int32_t at = 0; at < count; at++)
        visits.items[at] =
            named->codes[at] == NO_CODE
                ? NO_CODE
                : dictionary_find(items, dictionary_word(named->words, named->codes[at]));
    sparse pairs = {1, items->count, (int64_t[]){0, self->count}, self->items};
    table *details;
    return facts_visit_table(memory, rows, &visits, &pairs, &names, &details) == OK ? details
                                                                                    : NULL;
}

/* A missing cell leaves what the model holds, since a server restates a history without details. */
static void take_details(dossier *self, const facts *known, const table *details) {
    const table *layout = known->value_encoder.layout;
    for (int at = 0; at < layout->width; at++) {
        const column *given = table_find(details, layout->columns[at]->name);
        for (int32_t visit = 0; given && visit < self->count; visit++)
            if (!column_missing(given, visit))
                encoder_write(&known->value_encoder, at, given, visit,
                              matrix_row(&self->values, visit));
    }
    const column *weights = known->weight ? table_find(details, known->weight) : NULL;
    for (int32_t visit = 0; weights && visit < self->count; visit++)
        if (!column_missing(weights, visit))
            self->weights[visit] = facts_weight(known, weights->numbers[visit]);
}

traveller traveller_asking(const gnn_network *network, nn_tape *tape, const queries *asked,
                           int32_t query, dictionary *items) {
    SCRATCH(scratch);
    const sparse *liked = &asked->taken.liked;
    generator draws = random_stream(0, 0); /* a long history gives the same sample every time */
    dossier self =
        dossier_open(network, tape, queries_identity(asked, query),
                     liked->indices + liked->starts[query], sparse_length(liked, query), &draws);
    take_profile(&self, network->facts, asked, query);
    const table *details = supplied_details(scratch, &self, network->facts, asked, query, items);
    if (details)
        take_details(&self, network->facts, details);
    return dossier_traveller(&self);
}
