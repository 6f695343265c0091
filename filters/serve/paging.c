#include "filters/serve/paging.h"

#include "filters/conditions/matcher.h"
#include "filters/math/codes.h"

#include <xxhash.h>

static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

static span id_of(const page *self, int32_t item) {
    const dictionary *known = self->edition->model->items;
    return item < known->count ? dictionary_word(known, item)
                               : dictionary_word(self->others, item - known->count);
}

static int32_t number_of(const page *self, span id) {
    dictionary *known = self->edition->model->items;
    int32_t item = dictionary_find(known, id);
    if (item != NO_CODE || !self->others)
        return item;
    item = dictionary_find(self->others, id);
    return item == NO_CODE ? NO_CODE : known->count + item;
}

/* to: [MARK_LETTERS] */
static span mark_of(span id, char *to) {
    uint64_t hash = XXH3_64bits(id.start, id.length);
    for (int at = 0; at < MARK_LETTERS; at++, hash >>= 6)
        to[at] = letters[hash & 63];
    return (span){to, MARK_LETTERS};
}

static status read_cursor(page *self, span cursor) {
    if (cursor.length == 0)
        return OK;
    if (cursor.length % MARK_LETTERS != 0 || strspn(cursor.start, letters) != cursor.length)
        return refuse("cursor: give the \"next\" of the page before, unchanged");
    self->cursor = cursor;
    self->earlier = (int32_t)(cursor.length / MARK_LETTERS);
    self->marks = dictionary_new(self->memory, "");
    for (size_t at = 0; at < cursor.length; at += MARK_LETTERS)
        dictionary_add(self->marks, (span){cursor.start + at, MARK_LETTERS});
    return OK;
}

static void set_listed(const page *self, const json_t *ids, uint8_t value, uint8_t *open) {
    for (size_t at = 0; at < json_array_size(ids); at++) {
        int32_t item = number_of(self, json_span(json_array_get(ids, at)));
        if (item != NO_CODE)
            open[item] = value;
    }
}

static status read_condition(arena *memory, span text, int *values, condition *parsed) {
    if (strlen(text.start) != text.length)
        return refuse("a condition cannot hold a zero byte");
    TRY(condition_parse_plain(memory, text.start, parsed));
    *values += parsed->count;
    if (*values > MOST_CONDITION_VALUES)
        return refuse("the conditions may have at most %d values in all", MOST_CONDITION_VALUES);
    return OK;
}

static status apply_conditions(const page *self, const json_t *conditions, uint8_t *open) {
    int values = 0;
    for (size_t at = 0; at < json_array_size(conditions); at++) {
        SCRATCH(scratch);
        matcher test = {.memory = scratch};
        TRY(read_condition(scratch, json_span(json_array_get(conditions, at)), &values,
                           &test.rule));
        TRY(matcher_close(&test, self->edition->items, false, open, &(int64_t){0}));
    }
    return OK;
}

static status read_denied(page *self, const json_t *fields) {
    const json_t *allowed = json_object_get(fields, "allow");
    const json_t *denied = json_object_get(fields, "deny");
    const json_t *conditions = json_object_get(fields, "where");
    if (!allowed && !denied && !conditions)
        return OK;
    int32_t known = self->edition->model->items->count;
    int32_t others = self->others ? self->others->count : 0;
    uint8_t *open = memset(NEW(self->memory, uint8_t, known + others), !allowed, known + others);
    set_listed(self, allowed, 1, open);
    set_listed(self, denied, 0, open);
    TRY_AT(apply_conditions(self, conditions, open), "where");
    if (json_array_size(conditions) > 0)
        memset(open + known, 0, (size_t)others);
    for (int32_t item = 0; item < known + others; item++)
        open[item] ^= 1;
    self->rules.denied = open;
    return OK;
}

status page_read(page *self, const json_t *fields, int32_t size) {
    self->size = (int32_t)given_integer(fields, "k", size);
    self->attributes = json_is_true(json_object_get(fields, "attributes"));
    TRY(read_cursor(self, given_text(fields, "cursor")));
    self->rules.length = self->earlier + self->size + 1; /* the last shows that there is more */
    TRY(read_denied(self, fields));
    TRY(vicinity_read(self->edition->places, self->memory, fields, &self->around));
    int32_t columns = self->edition->model->items->count + (self->others ? self->others->count : 0);
    vicinity_restrict(&self->around, self->memory, columns, self->recommends, &self->rules);
    return OK;
}

int64_t page_work(const json_t *fields) {
    size_t work = given_text(fields, "cursor").length / MARK_LETTERS +
                  json_array_size(json_object_get(fields, "allow")) +
                  json_array_size(json_object_get(fields, "deny"));
    const json_t *conditions = json_object_get(fields, "where");
    for (size_t at = 0; at < json_array_size(conditions); at++)
        for (const char *value = json_string_value(json_array_get(conditions, at)); value;
             value = strchr(value + (*value != '\0'), ','))
            work += CONDITION_WORK;
    work += json_object_get(fields, "radius_km") ? CONDITION_WORK : 0;
    return (int64_t)work + given_integer(fields, "k", USUAL_K);
}

static bool was_shown(const page *self, int32_t item) {
    char mark[MARK_LETTERS];
    return self->marks && dictionary_find(self->marks, mark_of(id_of(self, item), mark)) != NO_CODE;
}

void page_take(page *self, ranked_list *list) {
    ranked_list kept = {.entries = list->entries};
    for (int32_t at = 0; at < list->count; at++) {
        if (was_shown(self, list->entries[at].item))
            continue;
        self->more = kept.count == self->size;
        if (self->more)
            break;
        kept.entries[kept.count++] = list->entries[at];
        kept.from_model += at < list->from_model;
    }
    *list = kept;
}

sparse page_candidates(page *self, const json_t *ids, int32_t **numbers) {
    arena *memory = self->memory;
    dictionary *known = self->edition->model->items;
    int32_t count = (int32_t)json_array_size(ids);
    int32_t *items = *numbers = NEW(memory, int32_t, count);
    dictionary *others = dictionary_new(memory, known->space);
    for (int32_t at = 0; at < count; at++) {
        span id = json_span(json_array_get(ids, at));
        items[at] = dictionary_find(known, id);
        if (items[at] == NO_CODE)
            dictionary_add(others, id);
    }
    self->others = ids_in_order(memory, others);
    for (int32_t at = 0; at < count; at++)
        if (items[at] == NO_CODE)
            items[at] =
                known->count + dictionary_find(self->others, json_span(json_array_get(ids, at)));
    return sparse_from_cells(memory, 1, known->count + others->count, NEW(memory, int32_t, count),
                             items, count);
}

void page_begin_entry(const page *self, reply *out, const ranked_list *list, int32_t place) {
    reply_open(out, NULL, '{');
    reply_integer(out, "rank", self->earlier + place + 1);
    page_write_item(self, out, list->entries[place].item);
}

void page_write_item(const page *self, reply *out, int32_t item) {
    if (item >= self->edition->model->items->count) {
        reply_text(out, "item", id_of(self, item));
        return;
    }
    edition_write_item(self->edition, out, item);
    const atlas *places = self->edition->places;
    if (self->around.has_point && atlas_locates(places, item))
        reply_number(out, "distance_km", atlas_distance(places, self->around.point, item), false);
    if (self->attributes)
        edition_write_attributes(self->edition, out, item);
}

void page_write_cursor(const page *self, reply *out, const ranked_list *list) {
    if (!self->more || self->earlier + list->count > DEEPEST_CURSOR) {
        reply_null(out, "next");
        return;
    }
    reply_open(out, "next", '"');
    reply_append(out, self->cursor);
    char mark[MARK_LETTERS];
    for (int32_t at = 0; at < list->count; at++)
        reply_append(out, mark_of(id_of(self, list->entries[at].item), mark));
    reply_close(out, '"');
}
