#include "pipes/glimpse.h"

#include "pipes/events.h"
#include "pipes/outlet.h"
#include "pipes/schema.h"

#include <math.h>

enum { SAMPLED_USERS = 6, SAMPLED_RANKS = 10 };

struct glimpse {
    arena *memory;
    text_list addresses;
    bool names_came_in;
    const port *named_output;
    outlet *names;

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

static void start_sample(glimpse *self, const char *round, const dictionary *items) {
    self->sampled_round = text_from(self->memory, span_of(round));
    self->sampled_users = dictionary_new(self->memory, "user");
    self->sample =
        json_keep(self->memory, json_pack("{sosos[]}", "round", json_of_text(round), "catalogue",
                                          json_of_text(items->space), "lists"));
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

/* The rows fit the type `ranked`. */
static void sample_lists(glimpse *self, const char *round, const table *rows) {
    const column *users = table_find(rows, "user");
    const column *items = table_find(rows, "item");
    if (!self->sample || (rows->rows && !same(round, self->sampled_round)))
        start_sample(self, round, items->words);
    json_t *lists = json_object_get(self->sample, "lists");
    for (int64_t row = 0; row < rows->rows && self->sampled_users->count <= SAMPLED_USERS; row++) {
        if (users->codes[row] == NO_CODE || items->codes[row] == NO_CODE)
            continue;
        span user = dictionary_word(users->words, users->codes[row]);
        size_t position = (size_t)dictionary_add(self->sampled_users, user);
        if (position == json_array_size(lists) && position < SAMPLED_USERS)
            json_array_append_new(lists,
                                  json_pack("{sos[]}", "user", json_of_excerpt(user), "items"));
        json_t *places = json_object_get(json_array_get(lists, position), "items");
        if (places && json_array_size(places) < SAMPLED_RANKS)
            json_array_append_new(places, sampled_place(rows, row));
    }
}

status glimpse_output(glimpse *self, const port *output, const round_label *round,
                      const table *rows) {
    if (same(output->type, "ranked") && schema_check("ranked", rows) == OK)
        sample_lists(self, round->key, rows);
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
