#include "tools/sluice/plan/read.h"

#include "pipes/dictionary.h"

#include <yaml.h>

typedef struct {
    node *value; /* NULL until it has been read to its end */
    size_t weight;
} anchored;

typedef struct {
    arena *memory;
    span text;
    origin origin;
    yaml_parser_t parser;
    yaml_event_t event;
    dictionary *anchor_names;
    anchored *anchors; /* by the name's code */
    size_t weight;     /* of all that has been read, with aliases expanded */
} reader;

static origin origin_at(const reader *self, yaml_mark_t mark) {
    origin here = self->origin;
    if (!here.unparsed)
        here.place =
            text_format(self->memory, "%s:%zu:%zu", here.place, mark.line + 1, mark.column + 1);
    here.unparsed = false;
    return here;
}

/* libyaml gives only an offset for bytes that do not decode. */
static yaml_mark_t mark_of_offset(span text, size_t offset) {
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < offset && i < text.length; i++) {
        mark.line += text.start[i] == '\n';
        mark.column = text.start[i] == '\n' ? 0 : mark.column + 1;
    }
    return mark;
}

static span line_of(span text, size_t line) {
    const char *end = text.start + text.length;
    for (const char *start = text.start;; line--) {
        const char *stop = memchr(start, '\n', (size_t)(end - start));
        if (!line || !stop)
            return (span){start, (size_t)((stop ? stop : end) - start)};
        start = stop + 1;
    }
}

static const char *syntax_advice(const reader *self) {
    if (self->parser.error == YAML_READER_ERROR)
        return "; a pipeline is UTF-8 text";
    span line = line_of(self->text, self->parser.problem_mark.line);
    const char *context = self->parser.context ? self->parser.context : "";
    if (strstr(context, "flow") && memmem(line.start, line.length, "${", 2))
        return "; inside [ ] or { }, write \"${param}\" in quotes";
    if (line.length && line.start[0] == '\t')
        return "; indent with spaces, not tabs";
    if (line.length && line.start[0] == '`')
        return "; remove the Markdown fence";
    if (memmem(self->text.start, self->text.length, "\u00a0", strlen("\u00a0")))
        return "; the text holds a no-break space, which YAML does not count as a space";
    return "";
}

static status advance(reader *self) {
    yaml_event_delete(&self->event);
    const yaml_parser_t *parser = &self->parser;
    if (yaml_parser_parse(&self->parser, &self->event))
        return OK;
    if (parser->error == YAML_MEMORY_ERROR)
        return fail("out of memory while reading %s", self->origin.place);
    yaml_mark_t mark = parser->error == YAML_READER_ERROR
                           ? mark_of_offset(self->text, parser->problem_offset)
                           : parser->problem_mark;
    const char *context = parser->context ? text_format(self->memory, " %s", parser->context) : "";
    if (parser->context && parser->context_mark.line != mark.line)
        context = text_format(self->memory, "%s that starts on line %zu", context,
                              parser->context_mark.line + 1);
    return refuse("%s: invalid YAML: %s%s%s", origin_at(self, mark).place, parser->problem, context,
                  syntax_advice(self));
}

static status add_weight(reader *self, size_t weight, const node *culprit) {
    self->weight += weight;
    if (self->weight > MOST_WEIGHT)
        return refuse_at(culprit, "the pipeline expands to more than %d MiB", MOST_WEIGHT >> 20);
    return OK;
}

static status read_alias(reader *self, node *value) {
    const char *name = (const char *)self->event.data.alias.anchor;
    int32_t code = dictionary_find(self->anchor_names, span_of(name));
    if (code == NO_CODE)
        return refuse_at(value,
                         "no anchor &%s comes before this alias; quote text that starts "
                         "with *",
                         name);
    anchored target = self->anchors[code];
    if (!target.value)
        return refuse_at(value, "the alias *%s stands inside its own anchor", name);
    TRY(add_weight(self, target.weight, value));
    *value = *target.value;
    return OK;
}

static status read_scalar(reader *self, node *value) {
    span text = {(const char *)self->event.data.scalar.value, self->event.data.scalar.length};
    if (memchr(text.start, 0, text.length))
        return refuse_at(value, "text cannot hold a zero byte");
    value->text = text_from(self->memory, text);
    bool null = self->event.data.scalar.plain_implicit &&
                text_position(NAMES("", "~", "null", "Null", "NULL"), value->text) >= 0;
    value->kind = null ? NODE_NULL : NODE_TEXT;
    return add_weight(self, text.length, value);
}

static status read_value(reader *self, int depth, node **result);

static status read_list(reader *self, int depth, node *list) {
    list->kind = NODE_LIST;
    for (;;) {
        TRY(advance(self));
        if (self->event.type == YAML_SEQUENCE_END_EVENT)
            return OK;
        node *value = NULL;
        TRY(read_value(self, depth + 1, &value));
        node_append(self->memory, list, value);
    }
}

static status add_key(arena *memory, node *map, node *key, node *value) {
    if (map->count >= MOST_KEYS)
        return refuse_at(key, "a map holds at most %d keys", MOST_KEYS);
    node_set(memory, map, key, value);
    return OK;
}

/* For `<<`: the map's own keys win, and then those of the earlier source. */
static status merge_into(arena *memory, node *map, const node *source) {
    if (source->kind == NODE_LIST) {
        for (int i = 0; i < source->count; i++)
            TRY(merge_into(memory, map, source->values[i]));
        return OK;
    }
    TRY(node_require(source, NODE_MAP, "what << merges"));
    for (int i = 0; i < source->count; i++)
        if (node_position(map, source->keys[i]->text) < 0)
            TRY(add_key(memory, map, source->keys[i], source->values[i]));
    return OK;
}

static status read_entry(reader *self, int depth, node *map) {
    node *key = NULL;
    node *value = NULL;
    TRY(read_value(self, depth + 1, &key));
    if (!key->text)
        return node_require(key, NODE_TEXT, "a key");
    int earlier = node_position(map, key->text);
    if (earlier >= 0)
        return refuse_at(key, "duplicate key '%s', first given at %s", key->text,
                         map->keys[earlier]->origin.place);
    TRY(advance(self));
    TRY(read_value(self, depth + 1, &value));
    return add_key(self->memory, map, key, value);
}

static status read_map(reader *self, int depth, node *map) {
    map->kind = NODE_MAP;
    TRY(advance(self));
    while (self->event.type != YAML_MAPPING_END_EVENT) {
        TRY(read_entry(self, depth, map));
        TRY(advance(self));
    }
    int merge = node_position(map, "<<");
    if (merge < 0)
        return OK;
    const node *sources = map->values[merge];
    node_remove(map, merge);
    return merge_into(self->memory, map, sources);
}

static status read_content(reader *self, int depth, node *value) {
    static const char standard[] = "tag:yaml.org,2002:";
    /* Scalars, lists and maps keep their anchor and tag at the same place in an event. */
    const char *tag = (const char *)self->event.data.scalar.tag;
    if (tag && strncmp(tag, standard, strlen(standard)) != 0)
        return refuse_at(value, "unknown tag '%s'; quote text that starts with !", tag);
    if (depth > MOST_NESTING)
        return refuse_at(value, "values nest more than %d deep", MOST_NESTING);
    TRY(add_weight(self, NODE_WEIGHT, value));
    if (self->event.type == YAML_SCALAR_EVENT)
        return read_scalar(self, value);
    if (self->event.type == YAML_SEQUENCE_START_EVENT)
        return read_list(self, depth, value);
    return read_map(self, depth, value);
}

/* Reads from the current event to the value's last. */
static status read_value(reader *self, int depth, node **result) {
    *result = node_new(self->memory, NODE_NULL, NULL, origin_at(self, self->event.start_mark));
    if (self->event.type == YAML_ALIAS_EVENT)
        return read_alias(self, *result);
    const char *anchor = (const char *)self->event.data.scalar.anchor;
    if (!anchor)
        return read_content(self, depth, *result);
    int32_t code = dictionary_add(self->anchor_names, span_of(anchor));
    self->anchors = arena_reserve(self->memory, self->anchors, (size_t)code + 1, sizeof(anchored));
    size_t before = self->weight;
    TRY(read_content(self, depth, *result));
    self->anchors[code] = (anchored){*result, self->weight - before};
    return OK;
}

static status read_documents(reader *self, node **result) {
    *result = node_new(self->memory, NODE_NULL, "", origin_at(self, (yaml_mark_t){0}));
    do {
        TRY(advance(self));
        if (self->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        node *document = NULL;
        TRY(advance(self));
        TRY(read_value(self, 0, &document));
        if ((*result)->kind == NODE_NULL)
            *result = document;
        else if (document->kind != NODE_NULL)
            return refuse_at(document, "a second YAML document starts here; a file holds one");
    } while (self->event.type != YAML_STREAM_END_EVENT);
    return OK;
}

status node_read(arena *memory, span text, origin from, node **result) {
    reader self = {
        .memory = memory,
        .text = text,
        .origin = from,
        .anchor_names = dictionary_new(memory, ""),
    };
    if (!yaml_parser_initialize(&self.parser))
        return fail("out of memory while reading %s", from.place);
    yaml_parser_set_input_string(&self.parser, (const unsigned char *)text.start, text.length);
    status outcome = read_documents(&self, result);
    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.parser);
    return outcome;
}

status node_read_as(arena *memory, node_kind wanted, node **value) {
    const node *given = *value;
    if (given->kind != NODE_TEXT || !given->origin.unparsed)
        return OK;
    span text = span_of(given->text);
    if (text.start[0] != (wanted == NODE_MAP ? '{' : '['))
        return OK;
    /* [ab]*.csv is a pattern, not a list. */
    if (wanted == NODE_LIST && text.start[text.length - 1] != ']')
        return OK;
    return node_read(memory, text, given->origin, value);
}
