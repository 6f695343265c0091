/* distance: score(user, item) = minus the kilometres between the item and where the user is.
 *
 * Its weights are `origin`, `places` f4 [items, 2] and, if it was given any, `homes` f4 [users, 2].
 * Those are degrees of latitude and longitude, with gaps. */

#include "filters/math/globe.h"
#include "filters/models/coordinates.h"
#include "filters/models/described.h"
#include "filters/models/model.h"
#include "filters/models/saved.h"

#include <math.h>

typedef enum { FROM_HOME, FROM_VISITS } origin_kind;
static const char *const origin_names[] = {"home", "visits", NULL};
enum { INPUT_ITEMS, INPUT_USERS };

typedef struct {
    origin_kind origin;
} settings;

static const option options[] = {
    OPTION_CHOICE(settings, origin, "home", .choices = origin_names,
                  .help = "measure from the user's home, or from the centre of the places that "
                          "they liked; whoever lacks the one gets the other"),
    {0},
};

typedef struct {
    origin_kind origin;
    const globe_point *places; /* [items] */
    const globe_point *homes;  /* [users], or NULL */
} state;

static status put_points(const table *rows, const char *key, dictionary *ids, const char *name,
                         parts *weights) {
    SCRATCH(scratch);
    described aligned;
    column *required;
    TRY(table_require(rows, "latitude", &required));
    TRY(table_require(rows, "longitude", &required));
    TRY(described_align(scratch, rows, key, ids, &aligned));
    coordinates found = coordinates_read(scratch, aligned.values);
    coordinates_report(&found, text_format(scratch, "%ss", key));
    if (found.missing + found.impossible == ids->count)
        return refuse("no %s has a latitude and a longitude in degrees", key);
    float *degrees = NEW(scratch, float, 2 * (int64_t)ids->count);
    for (int64_t id = 0; id < ids->count; id++) {
        degrees[2 * id] = (float)found.latitudes[id];
        degrees[2 * id + 1] = (float)found.longitudes[id];
    }
    gaps_put(weights, name, SHAPE(ids->count, 2), degrees);
    return OK;
}

static status fit(const training *data, const void *chosen, parts *weights) {
    const settings *with = chosen;
    parts_put_text(weights, "origin", origin_names[with->origin]);
    TRY_AT(put_points(data->given[INPUT_ITEMS], "item", data->items, "places", weights),
           "input 'items'");
    if (data->given[INPUT_USERS])
        TRY_AT(put_points(data->given[INPUT_USERS], "user", data->users, "homes", weights),
               "input 'users'");
    return OK;
}

static status get_points(arena *memory, const parts *weights, const char *name, int32_t count,
                         const globe_point **found) {
    SCRATCH(scratch);
    const float *degrees;
    TRY(gaps_get(scratch, weights, name, SHAPE(count, 2), &degrees));
    globe_point *points = NEW(memory, globe_point, count);
    for (int64_t at = 0; at < count; at++)
        points[at] = globe_at(degrees[2 * at], degrees[2 * at + 1]);
    *found = points;
    return OK;
}

static status load(model *self, const parts *weights) {
    state *own = NEW(self->memory, state, 1);
    int origin;
    TRY(saved_choice(weights, "origin", origin_names, &origin));
    own->origin = (origin_kind)origin;
    TRY(get_points(self->memory, weights, "places", self->items->count, &own->places));
    if (parts_has(weights, "homes"))
        TRY(get_points(self->memory, weights, "homes", self->users->count, &own->homes));
    table *profile = table_new(self->memory);
    table_add(profile, "latitude", COLUMN_NUMBER, NULL);
    table_add(profile, "longitude", COLUMN_NUMBER, NULL);
    self->profile = profile;
    self->state = own;
    return OK;
}

static globe_point home_of(const state *self, const queries *asked, int32_t query) {
    const column *north = queries_attribute(asked, query, "latitude", COLUMN_NUMBER);
    const column *east = queries_attribute(asked, query, "longitude", COLUMN_NUMBER);
    int32_t user = queries_identity(asked, query);
    if (!north && !east && self->homes && user != NO_CODE)
        return self->homes[user];
    if (!north || !east || !coordinates_possible(north->numbers[query], east->numbers[query]))
        return globe_at(NAN, NAN);
    /* Rounded as a stored home is, so that supplying it again changes no score. */
    return globe_at((float)north->numbers[query], (float)east->numbers[query]);
}

static globe_point centre_of(const state *self, const sparse *liked, int32_t query) {
    globe_point sum = {0};
    FOR_ENTRIES (at, liked, query) {
        globe_point place = self->places[liked->indices[at]];
        if (globe_known(place))
            sum = (globe_point){sum.x + place.x, sum.y + place.y, sum.z + place.z};
    }
    return globe_above(sum);
}

static globe_point origin_of(const state *self, const queries *asked, int32_t query) {
    globe_point home = home_of(self, asked, query);
    if (self->origin == FROM_HOME && globe_known(home))
        return home;
    globe_point centre = centre_of(self, &asked->taken.liked, query);
    return globe_known(centre) ? centre : home;
}

static bool answers(const model *self, const queries *asked, int32_t query) {
    return globe_known(origin_of(self->state, asked, query));
}

static float nearness(globe_point from, globe_point to) {
    return (float)(0 - globe_kilometres(from, to));
}

static void offer_near(const model *self, globe_point from, shortlist *list) {
    const state *own = self->state;
    for (int32_t item = 0; globe_known(from) && item < self->items->count; item++)
        if (globe_may_be_within(from, own->places[item], -list->bar))
            shortlist_offer(list, item, nearness(from, own->places[item]));
}

static void rank(const model *self, const queries *asked, shortlist *lists) {
    for (int32_t query = 0; query < asked->count; query++)
        offer_near(self, origin_of(self->state, asked, query), &lists[query]);
}

static void score(const model *self, const queries *asked, const sparse *candidates,
                  float *scores) {
    const state *own = self->state;
    for (int32_t query = 0; query < asked->count; query++) {
        globe_point from = origin_of(own, asked, query);
        FOR_ENTRIES (at, candidates, query)
            scores[at] = nearness(from, own->places[candidates->indices[at]]);
    }
}

static void similar(const model *self, arena *scratch, const int32_t *items, int32_t count,
                    shortlist *lists) {
    (void)scratch;
    const state *own = self->state;
    for (int32_t at = 0; at < count; at++)
        offer_near(self, own->places[items[at]], &lists[at]);
}

const model_kind distance_model = {
    .name = "distance",
    .summary = "Recommend the places nearest to the user's home or visits",
    .details = "A score is minus the great-circle distance in kilometres. It knows every place in "
               "`items` and every home in `users`, with or without visits, and takes a new home as "
               "a profile. Missing and impossible coordinates are counted. Such a place follows "
               "by popularity, and a user with neither a home nor a located visit gets a fallback.",
    .options = options,
    .inputs = PORTS({"items", "items", "each place's `latitude` and `longitude`, in degrees"},
                    {"users", "users", "those of each user's home", .optional = true}),
    .knows_described = true,
    .fit = fit,
    .load = load,
    .answers = answers,
    .rank = rank,
    .score = score,
    .similar = similar,
};
