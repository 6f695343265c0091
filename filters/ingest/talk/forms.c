#include "filters/ingest/talk/forms.h"

#include "filters/ingest/reader/json_lines.h"

table *texts_new(arena *memory, const char *const *names) {
    table *rows = table_new(memory);
    for (; *names; names++) {
        const char *space = same(*names, "user") || same(*names, "item") ? *names : "";
        table_add(rows, *names, COLUMN_TEXT, dictionary_new(memory, space));
    }
    return rows;
}

static status require_fit(const char *name, size_t length) {
    return length > LONGEST_WORD ? refuse("the %s is longer than %d MiB", name, LONGEST_WORD >> 20)
                                 : OK;
}

status texts_add(table *rows, const span *cells, int count) {
    table_resize(rows, rows->rows + 1);
    for (int at = 0; at < count; at++) {
        column *each = rows->columns[at];
        TRY(require_fit(each->name, cells[at].length));
        each->codes[rows->rows - 1] =
            cells[at].length > 0 ? dictionary_add(each->words, cells[at]) : NO_CODE;
    }
    return OK;
}

status passage_add(passage *self, span piece) {
    piece = span_trimmed(piece);
    if (piece.length == 0)
        return OK;
    size_t length = self->length + (self->length > 0) + piece.length;
    TRY(require_fit("text", length));
    self->bytes = arena_reserve(self->memory, self->bytes, length, 1);
    self->bytes[self->length] = '\n';
    memcpy(self->bytes + length - piece.length, piece.start, piece.length);
    self->length = length;
    return OK;
}

status object_parse(arena *memory, span line, json_t **object) {
    if (!strchr("{[", *span_trimmed(line).start))
        return refuse("JSON Lines has one {object} on each line; for a file of FASCODE, set "
                      "`format: fascode`");
    return json_line_parse(memory, span_trimmed(line), object);
}

static span string_of(json_t *value) {
    return (span){json_string_value(value), json_string_length(value)};
}

status json_id(arena *memory, json_t *value, const char *what, span *id) {
    if (json_string_length(value) == 0 && !json_is_integer(value))
        return refuse("%s must be a string that is not empty, or a whole number", what);
    *id = span_of(json_scalar_text(memory, value));
    return OK;
}

status object_id(arena *memory, json_t *object, const char *role, span *id) {
    json_t *value = json_object_get(object, json_object_get(object, "id") ? "id" : role);
    return value ? json_id(memory, value, "the id", id) : refuse("the object has no `id`");
}

status passage_add_json(passage *self, json_t *value, const char *key) {
    if (!value || json_is_null(value))
        return OK;
    bool several = json_is_array(value);
    for (size_t at = 0; at < (several ? json_array_size(value) : 1); at++) {
        json_t *piece = several ? json_array_get(value, at) : value;
        if (!json_is_string(piece))
            return refuse("`%s` must be a string, or a list of strings", key);
        TRY(passage_add(self, string_of(piece)));
    }
    return OK;
}

static status add_turn(passage *self, json_t *turn, bool user_only) {
    json_t *text = json_is_object(turn) ? json_object_get(turn, "text") : turn;
    if (!json_is_string(text))
        return refuse("a turn is a string, or an object whose `text` is one");
    const char *speaker = json_string_value(json_object_get(turn, "speaker"));
    if (user_only && speaker && strcasecmp(speaker, "user") != 0)
        return OK;
    return passage_add(self, string_of(text));
}

status passage_add_request(passage *self, const json_t *object, bool user_only) {
    json_t *text = json_object_get(object, "text");
    json_t *turns = json_object_get(object, "turns");
    if (!turns || json_is_null(turns))
        return passage_add_json(self, text, "text");
    if (text && !json_is_null(text))
        return refuse("give `text` or `turns`, not both");
    if (!json_is_array(turns))
        return refuse("`turns` must be a list");
    for (size_t at = 0; at < json_array_size(turns); at++)
        TRY_AT(add_turn(self, json_array_get(turns, at), user_only), "turn %zu", at + 1);
    return OK;
}
