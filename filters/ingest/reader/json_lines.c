#include "filters/ingest/reader/json_lines.h"

#include "filters/ingest/reader/flat_json.h"
#include "pipes/table.h"

#include <stdlib.h>

/* Moves `line` on to the next that is not blank. Start it as `{text->text, 0}`. */
static bool next_line(const chunk *text, span *line) {
    const char *at = line->start + line->length;
    const char *end = text->text + text->length;
    while (at < end && (is_blank(*at) || is_line_end(*at)))
        at++;
    const char *stop = at;
    while (stop < end && !is_line_end(*stop))
        stop++;
    *line = (span){at, (size_t)(stop - at)};
    return at < end;
}

/* Looks past comments, so that they are refused as JSON and the rest is not taken for a table. */
bool json_lines_begin(const chunk *sample) {
    span line = {sample->text, 0};
    while (next_line(sample, &line) && strchr("#/`", *line.start)) {
    }
    if (line.length == 0)
        return false;
    char next = line.start[1 + strspn(line.start + 1, " \t")];
    return (*line.start == '{' && (next == '"' || is_line_end(next))) ||
           (*line.start == '[' && (next == '{' || is_line_end(next)));
}

status json_line_parse(arena *memory, span line, json_t **object) {
    if (*line.start != '{')
        return refuse("JSON Lines has one {object} on each line%s",
                      *line.start == '[' ? "; `jq -c '.[]'` makes that of an array" : "");
    json_error_t fault;
    *object = json_loadb(line.start, line.length, JSON_REJECT_DUPLICATES, &fault);
    if (!*object)
        return refuse("the line is not a whole JSON object: %s", fault.text);
    json_keep(memory, *object);
    return OK;
}

static status parse_line(arena *memory, const chunk *text, span line, json_t **object) {
    TRY_AT(json_line_parse(memory, line, object), "%s:%lld", text->file,
           (long long)chunk_line(text, line.start));
    return OK;
}

static span cell_of(arena *memory, const json_t *value) {
    if (!value || json_is_null(value))
        return span_of("");
    if (json_is_string(value))
        return (span){json_string_value(value), json_string_length(value)};
    if (json_is_integer(value))
        return span_of(text_format(memory, "%lld", (long long)json_integer_value(value)));
    if (json_is_real(value))
        return flat_json_real(memory, json_real_value(value));
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    arena_defer(memory, free, text);
    return span_of(text);
}

status json_lines_describe(arena *memory, const chunk *sample, layout *found) {
    *found = (layout){FORMAT_JSON_LINES, .names = NEW(memory, span, MOST_COLUMNS),
                      .examples = NEW(memory, span, MOST_COLUMNS)};
    dictionary *keys = dictionary_new(memory, "");
    for (span line = {sample->text, 0}; next_line(sample, &line);) {
        json_t *object = NULL;
        TRY(parse_line(memory, sample, line, &object));
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach(object, key, value) {
            int32_t position = dictionary_add(keys, span_of(key));
            if (position == MOST_COLUMNS)
                return refuse_at(sample, line.start, "there are over %d keys", MOST_COLUMNS);
            found->names[position] = span_of(key);
            if (found->examples[position].length == 0)
                found->examples[position] = cell_of(memory, value);
        }
    }
    found->width = keys->count;
    return OK;
}

status json_lines_split(records *self, const layout *form) {
    const chunk *text = &self->text;
    arena_clear(self->values);
    self->place = form->width;
    for (span line = {text->text, 0}; next_line(text, &line);) {
        span *cells = records_add(self, form->width + 1);
        cells[self->place] = line;
        if (flat_json_split(self->values, line, form->names, form->width, cells))
            continue;
        json_t *object = NULL;
        TRY(parse_line(self->values, text, line, &object));
        size_t matched = 0;
        for (int each = 0; each < form->width; each++) {
            const json_t *value = json_object_get(object, form->names[each].start);
            cells[each] = cell_of(self->values, value);
            matched += value != NULL;
        }
        self->tally.with_new_keys += matched < json_object_size(object);
    }
    return OK;
}
