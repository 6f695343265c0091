/* The stored form:
 *
 *   travellers/, places/   encoder/, features f4 [count, width], and any degrees f8 [count, 2]:
 *                          latitude and longitude, or NO_DEGREES for both
 *   travellers/profiled    u1 [users]
 *   visits/                encoder/; with any values or weights, also the sparse matrix `pairs`,
 *                          values f4 [pairs, width], and any weight, usual_weight and weights */

#include "filters/models/gnn/facts.h"

#include "filters/math/codes.h"
#include "filters/math/globe.h"
#include "filters/models/coordinates.h"
#include "filters/models/described.h"
#include "filters/models/features/step.h"

#include <math.h>

#define NO_DEGREES 1000.0
#define HEAVIEST 1e6

spot spot_at(double latitude, double longitude) {
    globe_point unit = globe_at(latitude, longitude);
    return (spot){(float)(unit.x * GLOBE_RADIUS), (float)(unit.y * GLOBE_RADIUS),
                  (float)(unit.z * GLOBE_RADIUS)};
}

float facts_weight(const facts *self, double raw) {
    return isnan(raw) ? 1 : (float)fmin(fmax(raw / self->usual_weight, 0), HEAVIEST);
}

/* One of the two tables, on its way into the model. */
typedef struct {
    const char *key;    /* "user" or "item" */
    const char *port;   /* "users" or "items" */
    const char *option; /* that lists its columns */
    const text_list *names;
    const text_list *categories;
    const table *given; /* or NULL */
    dictionary *ids;
    const uint8_t *learned; /* [ids]: whose rows the encoder learns from; NULL for all */
} side;

/* A file's further columns are text unless their types were stated. A few words, such as "?", do
 * not make a column of numbers one of categories. */
static bool holds_numbers(const column *text, int64_t rows) {
    int64_t filled = 0;
    int64_t numbers = 0;
    for (int64_t row = 0; row < rows; row++) {
        double unused;
        if (text->codes[row] == NO_CODE)
            continue;
        filled++;
        numbers += text_to_real(dictionary_word(text->words, text->codes[row]), &unused);
    }
    return 2 * numbers > filled;
}

static void add_column(table *layout, const column *given, int64_t rows, const side *own) {
    column_type type = given->type == COLUMN_INTEGER ? COLUMN_NUMBER : given->type;
    if (own->categories->count > 0 && text_position(own->categories->values, given->name) >= 0)
        type = COLUMN_TEXT;
    else if (type == COLUMN_TEXT && holds_numbers(given, rows))
        type = COLUMN_NUMBER;
    table_add(layout, given->name, type, NULL);
}

static status choose_columns(arena *memory, const table *all, const side *own, table **chosen) {
    table *layout = table_new(memory);
    for (int at = 0; at < all->width && own->names->count == 0; at++)
        if (!same(all->columns[at]->name, "name"))
            add_column(layout, all->columns[at], all->rows, own);
    for (int at = 0; at < own->names->count; at++) {
        column *named;
        TRY_AT(table_require(all, own->names->values[at], &named), "%s", own->option);
        add_column(layout, named, all->rows, own);
    }
    return described_as(memory, all, layout, own->port, chosen);
}

/* The columns of impossible coordinates become missing, so that they sway no scale. */
static void put_degrees(arena *memory, table *rows, const char *what, parts *saved) {
    coordinates found = coordinates_settle(memory, rows);
    if (!found.latitudes)
        return;
    coordinates_report(&found, what);
    double *degrees = parts_add(saved, "degrees", ELEMENT_F64, SHAPE(rows->rows, 2));
    for (int64_t row = 0; row < rows->rows; row++) {
        bool known = !isnan(found.latitudes[row]);
        degrees[2 * row] = known ? found.latitudes[row] : NO_DEGREES;
        degrees[2 * row + 1] = known ? found.longitudes[row] : NO_DEGREES;
    }
}

/* Learns from `learned`, and stores the features of `all`. */
static status put_encoded(arena *memory, const table *learned, const table *all, const char *what,
                          const char *name, parts *saved) {
    SCRATCH(scratch);
    encoder fitted;
    TRY(encoder_fit(memory, learned, what, parts_child(saved, "encoder")));
    TRY(encoder_load(scratch, parts_child(saved, "encoder"), &fitted));
    TRY(memory_require((double)all->rows * fitted.width * sizeof(float),
                       text_format(scratch, "describing the %s", what)));
    encoder_apply(&fitted, all,
                  parts_add(saved, name, ELEMENT_F32, SHAPE(all->rows, fitted.width)));
    return OK;
}

static bool describes_any(const side *own, const bool *present) {
    for (int32_t id = 0; id < own->ids->count; id++)
        if (present[id] && (!own->learned || own->learned[id]))
            return true;
    return false;
}

/* present: [ids], or NULL */
static status fit_side(arena *memory, const side *own, uint8_t *present, parts *saved) {
    SCRATCH(scratch);
    table *rows = table_new(scratch);
    table_resize(rows, own->ids->count);
    if (!own->given && own->names->count > 0)
        return refuse("`%s` names columns of the input '%s', which is not connected", own->option,
                      own->port);
    if (own->given) {
        described aligned;
        TRY_AT(described_align(scratch, own->given, own->key, own->ids, &aligned), "%s", own->port);
        if (!describes_any(own, aligned.present))
            return refuse("the input '%s' describes no %s of the rows", own->port, own->key);
        TRY(choose_columns(scratch, aligned.values, own, &rows));
        for (int32_t id = 0; present && id < own->ids->count; id++)
            present[id] = aligned.present[id] && rows->width > 0;
    }
    put_degrees(scratch, rows, own->port, saved);
    const table *learned = own->learned ? table_where(scratch, rows, own->learned, 1) : rows;
    return put_encoded(memory, learned, rows, own->port, "features", saved);
}

status facts_visit_table(arena *memory, const table *rows, const events *visits,
                         const sparse *pairs, const text_list *names, table **found) {
    *found = table_new(memory);
    table_resize(*found, sparse_entries(pairs));
    for (int at = 0; at < names->count; at++) {
        float *means;
        TRY(visit_values(memory, rows, visits, pairs, &names->values[at], 1, &means));
        double *numbers = table_add(*found, names->values[at], COLUMN_NUMBER, NULL)->numbers;
        for (int64_t pair = 0; pair < sparse_entries(pairs); pair++)
            numbers[pair] = means[pair];
    }
    return OK;
}

/* The same, of the liked pairs that the model learns from. */
static status visit_table(arena *memory, const training *data, const text_list *names,
                          table **found) {
    for (int at = 0; at < names->count; at++) {
        column *named;
        if (table_require(data->rows, names->values[at], &named) != OK)
            return refuse("%s (ingest.table passes on only the columns that it is told to `keep`)",
                          text_format(memory, "%s", error_message()));
    }
    events visits = events_reread(memory, data->rows, FEEDBACK_BINARY, false);
    codes_translate(visits.users, visits.count, table_find(data->rows, "user")->words, data->users,
                    false);
    codes_translate(visits.items, visits.count, table_find(data->rows, "item")->words, data->items,
                    false);
    return facts_visit_table(memory, data->rows, &visits, &data->taken.liked, names, found);
}

static status fit_weights(const training *data, const char *name, parts *saved) {
    SCRATCH(scratch);
    table *visits;
    observations seen;
    TRY(visit_table(scratch, data, &(text_list){1, &name}, &visits));
    TRY(step_observe(scratch, visits, name, &seen));
    if (seen.lowest < 0 || seen.highest == 0)
        return refuse("column '%s' runs from %g to %g; weights are 0 or more, and not all 0", name,
                      seen.lowest, seen.highest);
    if (seen.count < visits->rows)
        report_note("%s of %s visits have no %s, and get the usual weight",
                    text_count(visits->rows - seen.count).text, text_count(visits->rows).text,
                    name);
    double median = step_median(&seen);
    facts scale = {.usual_weight = median > 0 ? median : seen.mean};
    parts_put_text(saved, "weight", name);
    parts_put_number(saved, "usual_weight", scale.usual_weight);
    float *weights = parts_add(saved, "weights", ELEMENT_F32, SHAPE(visits->rows));
    for (int64_t row = 0; row < visits->rows; row++)
        weights[row] = facts_weight(&scale, visits->columns[0]->numbers[row]);
    return OK;
}

static status fit_visits(const training *data, const fact_columns *read, parts *saved) {
    SCRATCH(scratch);
    if (read->values.count == 0 && !read->weight)
        return encoder_fit(data->memory, table_new(scratch), "visits",
                           parts_child(saved, "encoder"));
    sparse pairs = data->taken.liked;
    pairs.values = NULL;
    sparse_put(saved, "pairs", &pairs);
    table *visits;
    TRY_AT(visit_table(scratch, data, &read->values, &visits), "values");
    TRY(put_encoded(data->memory, visits, visits, "visits", "values", saved));
    if (read->weight)
        TRY_AT(fit_weights(data, read->weight, saved), "weight");
    return OK;
}

static status check_categories(const training *data, const text_list *names) {
    SCRATCH(scratch);
    text_list known = {0};
    for (int at = PORT_USERS; at <= PORT_ITEMS; at++)
        for (int each = 0; data->given[at] && each < data->given[at]->width; each++)
            PUSH(scratch, known.values, known.count) = data->given[at]->columns[each]->name;
    PUSH(scratch, known.values, known.count) = NULL;
    for (int at = 0; at < names->count; at++)
        if (text_position(known.values, names->values[at]) < 0)
            TRY_AT(refuse_unknown("column", names->values[at], known.values), "categories");
    return OK;
}

status facts_fit(const training *data, const fact_columns *read, parts *saved) {
    SCRATCH(scratch);
    const sparse *liked = &data->taken.liked;
    uint8_t *active = NEW(scratch, uint8_t, liked->rows);
    for (int32_t user = 0; user < liked->rows; user++)
        active[user] = sparse_length(liked, user) > 0;
    TRY(check_categories(data, &read->categories));
    side users = {.key = "user",
                  .port = "users",
                  .option = "profile",
                  .names = &read->profile,
                  .categories = &read->categories,
                  .given = data->given[PORT_USERS],
                  .ids = data->users,
                  .learned = active};
    side items = {.key = "item",
                  .port = "items",
                  .option = "attributes",
                  .names = &read->attributes,
                  .categories = &read->categories,
                  .given = data->given[PORT_ITEMS],
                  .ids = data->items};
    parts *travellers = parts_child(saved, "travellers");
    TRY(fit_side(data->memory, &users,
                 parts_add(travellers, "profiled", ELEMENT_U8, SHAPE(liked->rows)), travellers));
    TRY(fit_side(data->memory, &items, NULL, parts_child(saved, "places")));
    return fit_visits(data, read, parts_child(saved, "visits"));
}

static status get_matrix(const parts *saved, const char *name, int64_t rows, int32_t width,
                         matrix *found) {
    const tensor *stored;
    TRY(parts_get(saved, name, ELEMENT_F32, SHAPE(rows, width), &stored));
    *found = (matrix){(int32_t)rows, width, stored->data};
    return OK;
}

static status load_description(arena *memory, const parts *saved, int32_t count,
                               description *self) {
    TRY(encoder_load(memory, parts_child(saved, "encoder"), &self->encoder));
    TRY(get_matrix(saved, "features", count, self->encoder.width, &self->features));
    if (!parts_has(saved, "degrees"))
        return OK;
    const tensor *stored;
    TRY(parts_get(saved, "degrees", ELEMENT_F64, SHAPE(count, 2), &stored));
    const double *degrees = stored->data;
    self->spots = NEW(memory, spot, count);
    for (int64_t row = 0; row < count; row++)
        self->spots[row] = spot_at(degrees[2 * row], degrees[2 * row + 1]);
    return OK;
}

static status load_weights(const parts *saved, facts *self) {
    const tensor *stored;
    TRY(parts_get_text(saved, "weight", &self->weight));
    TRY(parts_get_number(saved, "usual_weight", &self->usual_weight));
    TRY(parts_get(saved, "weights", ELEMENT_F32, SHAPE(sparse_entries(&self->visits)), &stored));
    self->weights = stored->data;
    for (int64_t at = 0; at < tensor_count(stored); at++)
        if (!(self->weights[at] >= 0 && self->weights[at] <= HEAVIEST))
            return refuse("the part '%s' holds a weight of %g", stored->name, self->weights[at]);
    if (!table_find(self->details, self->weight))
        table_add(self->details, self->weight, COLUMN_NUMBER, NULL);
    return OK;
}

static status load_visits(arena *memory, const parts *saved, int32_t users, int32_t items,
                          facts *self) {
    TRY(encoder_load(memory, parts_child(saved, "encoder"), &self->value_encoder));
    const table *layout = self->value_encoder.layout;
    if (layout->width == 0 && !parts_has(saved, "weights"))
        return OK;
    for (int at = 0; at < layout->width; at++)
        if (layout->columns[at]->type != COLUMN_NUMBER)
            return refuse("the saved column '%s' is not of numbers", layout->columns[at]->name);
    self->details = table_like(memory, layout);
    TRY(sparse_get(saved, "pairs", users, items, &self->visits));
    TRY(get_matrix(saved, "values", sparse_entries(&self->visits), self->value_encoder.width,
                   &self->values));
    return parts_has(saved, "weights") ? load_weights(saved, self) : OK;
}

status facts_load(arena *memory, const parts *saved, int32_t users, int32_t items, facts *loaded) {
    *loaded = (facts){0};
    const tensor *profiled;
    TRY(parts_get(saved, "travellers/profiled", ELEMENT_U8, SHAPE(users), &profiled));
    loaded->profiled = profiled->data;
    TRY(load_description(memory, parts_child(saved, "travellers"), users, &loaded->travellers));
    TRY(load_description(memory, parts_child(saved, "places"), items, &loaded->places));
    return load_visits(memory, parts_child(saved, "visits"), users, items, loaded);
}
