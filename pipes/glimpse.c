#include "pipes/glimpse.h"

#include "pipes/events.h"
#include "pipes/outlet.h"
#include "pipes/schema.h"

#include <math.h>

enum { SAMPLED_USERS = 6, SAMPLED_RANKS = 10, SAMPLED_NODES = 10, SAMPLED_EDGES = 5 };

struct glimpse {
    arena *memory;
    text_list addresses;
    bool names_came_in;
    const port *named_output;
    outlet *names;

    const port *sampled_output;
    const char *sampled_round;
    json_t *sample;
    dictionary *sampled_users; /* a code is a position among the sample's lists */
};

glimpse *glimpse_new(arena *memory, text_list addresses) {
    glimpse *self = NEW(memory, glimpse, 1);
    *self = (glimpse){.memory = memory, .addresses = addresses};
    return self;
}

static const column *typed_column(const table *rows, const char *name, column_type type) {
    const column *found = table_find(rows, name);
    return found && found->type == type ? found : NULL;
}

static bool has_names(const table *rows) {
    return typed_column(rows, "item", COLUMN_TEXT) && typed_column(rows, "name", COLUMN_TEXT);
}

void glimpse_input(glimpse *self, const table *rows) {
    self->names_came_in |= rows && has_names(rows);
}

static status save_names(glimpse *self, const port *output, const table *rows) {
    if (!self->names) {
        self->named_output = output;
        TRY(outlet_open(self->memory, switchboard_new(self->memory, 0), "items", self->addresses,
                        &self->names));
    }
    if (output != self->named_output)
        return OK;
    SCRATCH(scratch);
    table *pairs = table_new(scratch);
    table_resize(pairs, rows->rows);
    table_share(pairs, "item", table_find(rows, "item"));
    table_share(pairs, "name", table_find(rows, "name"));
    round_label plain = round_named("");
    return outlet_rows(self->names, &plain, pairs);
}

static void start_sample(glimpse *self, const char *type, const char *round,
                         const dictionary *items) {
    self->sampled_round = text_from(self->memory, span_of(round));
    self->sampled_users = dictionary_new(self->memory, "user");
    self->sample =
        json_keep(self->memory, json_pack("{sssosos[]}", "type", type, "round", json_of_text(round),
                                          "catalogue", json_of_text(items->space), "lists"));
}

/* NULL for a value that is missing, infinite or a time. */
static json_t *json_of_cell(const column *cells, int64_t row) {
    if (column_missing(cells, row) || cells->type == COLUMN_TIME)
        return NULL;
    if (cells->type == COLUMN_TEXT)
        return json_of_excerpt(dictionary_word(cells->words, cells->codes[row]));
    if (cells->type == COLUMN_INTEGER)
        return json_integer(cells->integers[row]);
    return isfinite(cells->numbers[row]) ? json_real(cells->numbers[row]) : NULL;
}

/* A node or an edge: the columns of its stream type, and the others under "features". */
static json_t *sampled_element(const table *rows, int64_t row) {
    json_t *features = json_object();
    json_t *element = json_pack("{so}", "features", features);
    for (int at = 0; at < rows->width; at++) {
        const column *each = rows->columns[at];
        bool is_own = text_position(NAMES("node", "neighbor", "item", "weight"), each->name) >= 0;
        json_t *value = same(each->name, "user") ? NULL : json_of_cell(each, row);
        if (value)
            json_object_set_new(is_own ? element : features, each->name, value);
    }
    return element;
}

static json_t *sampled_place(const table *rows, int64_t row) {
    const column *items = table_find(rows, "item");
    const column *fallbacks = typed_column(rows, "fallback", COLUMN_INTEGER);
    double score = table_find(rows, "score")->numbers[row];
    return json_pack("{sIsoso*sb}", "rank", (json_int_t)table_find(rows, "rank")->integers[row],
                     "item", json_of_excerpt(dictionary_word(items->words, items->codes[row])),
                     "score", isfinite(score) ? json_real(score) : NULL, "fallback",
                     fallbacks && fallbacks->integers[row] > 0);
}

/* What to show of a row, or NULL if its user's sample, which has `taken` rows, is large enough. */
static json_t *sampled_row(const char *type, const table *rows, int64_t row, size_t taken) {
    if (same(type, "ranked"))
        return taken < SAMPLED_RANKS ? sampled_place(rows, row) : NULL;
    bool shown = same(type, "graph")
                     ? taken < SAMPLED_EDGES
                     : table_find(rows, "node")->integers[row] < SAMPLED_NODES &&
                           table_find(rows, "neighbor")->integers[row] < SAMPLED_NODES &&
                           taken < (size_t)SAMPLED_NODES * SAMPLED_NODES;
    return shown ? sampled_element(rows, row) : NULL;
}

/* The rows fit the type. */
static void sample_lists(glimpse *self, const char *type, const char *round, const table *rows) {
    const column *users = table_find(rows, "user");
    const column *items = table_find(rows, "item");
    if (!self->sample || (rows->rows && !same(round, self->sampled_round)))
        start_sample(self, type, round, items->words);
    json_t *lists = json_object_get(self->sample, "lists");
    for (int64_t row = 0; row < rows->rows && self->sampled_users->count <= SAMPLED_USERS; row++) {
        if (users->codes[row] == NO_CODE || (items->codes[row] == NO_CODE && !same(type, "graphs")))
            continue;
        span user = dictionary_word(users->words, users->codes[row]);
        size_t position = (size_t)dictionary_add(self->sampled_users, user);
        if (position == json_array_size(lists) && position < SAMPLED_USERS)
            json_array_append_new(lists,
                                  json_pack("{sos[]}", "user", json_of_excerpt(user), "items"));
        json_t *list = json_array_get(lists, position);
        json_t *places = json_object_get(list, "items");
        json_t *shown = list ? sampled_row(type, rows, row, json_array_size(places)) : NULL;
        if (shown)
            json_array_append_new(places, shown);
        else if (list)
            json_object_set_new(list, "cut", json_true());
    }
}

status glimpse_output(glimpse *self, const port *output, const round_label *round,
                      const table *rows) {
    if (!self->sampled_output &&
        text_position(NAMES("ranked", "graph", "graphs"), output->type) >= 0)
        self->sampled_output = output;
    if (output == self->sampled_output && schema_check(output->type, rows) == OK)
        sample_lists(self, output->type, round->key, rows);
    if (self->addresses.count && !self->names_came_in && has_names(rows))
        return save_names(self, output, rows);
    return OK;
}

status glimpse_finish(glimpse *self, json_t *totals) {
    if (self->sample)
        json_object_set(totals, "sample", self->sample);
    if (!self->names)
        return OK;
    json_object_set_new(totals, "has_names", json_true());
    TRY(outlet_close_round(self->names));
    return outlet_end(self->names);
}
