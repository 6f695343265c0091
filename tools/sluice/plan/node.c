#include "tools/sluice/plan/node.h"

node *node_new(arena *memory, node_kind kind, const char *text, origin from) {
    node *self = NEW(memory, node, 1);
    *self = (node){.kind = kind, .origin = from, .text = text};
    return self;
}

void node_append(arena *memory, node *list, node *value) {
    PUSH(memory, list->values, list->count) = value;
}

static void add_entry(arena *memory, node *map, node *key, node *value) {
    int key_count = map->count;
    PUSH(memory, map->keys, key_count) = key;
    node_append(memory, map, value);
}

node *node_copy(arena *memory, const node *source) {
    node *self = node_new(memory, source->kind, source->text, source->origin);
    for (int i = 0; i < source->count; i++) {
        if (source->kind == NODE_MAP)
            add_entry(memory, self, source->keys[i], source->values[i]);
        else
            node_append(memory, self, source->values[i]);
    }
    return self;
}

int node_position(const node *map, const char *key) {
    for (int i = 0; i < map->count; i++)
        if (same(map->keys[i]->text, key))
            return i;
    return -1;
}

node *node_get(const node *map, const char *key) {
    int position = node_position(map, key);
    return position < 0 || map->values[position]->kind == NODE_NULL ? NULL : map->values[position];
}

void node_set(arena *memory, node *map, node *key, node *value) {
    int position = node_position(map, key->text);
    if (position < 0) {
        add_entry(memory, map, key, value);
        return;
    }
    map->keys[position] = key;
    map->values[position] = value;
}

void node_remove(node *map, int position) {
    map->count--;
    for (int i = position; i < map->count; i++) {
        map->keys[i] = map->keys[i + 1];
        map->values[i] = map->values[i + 1];
    }
}

const char *const *node_keys(arena *memory, const node *map) {
    const char **names = NEW(memory, const char *, map->count + 1);
    for (int i = 0; i < map->count; i++)
        names[i] = map->keys[i]->text;
    return names;
}

status node_require(const node *self, node_kind kind, const char *what) {
    static const char *const names[] = {"empty", "a single value", "a list", "a map"};
    if (self->kind == kind)
        return OK;
    return refuse_at(self, "%s must be %s, not %s", what, names[kind], names[self->kind]);
}

status node_require_known(const node *key, const char *what, const char *const *known) {
    if (text_position(known, key->text) < 0)
        TRY_NODE(refuse_unknown(what, key->text, known), key);
    return OK;
}

/* In a list, such as `missing: [NA, null]`, the word null is only a word. */
static json_t *build_json(const node *self, bool in_list) {
    if (self->kind == NODE_NULL && !in_list)
        return json_null();
    if (self->text)
        return json_string_nocheck(self->text);
    json_t *built = self->kind == NODE_MAP ? json_object() : json_array();
    for (int i = 0; i < self->count; i++) {
        if (self->kind == NODE_MAP)
            json_object_set_new(built, self->keys[i]->text, build_json(self->values[i], false));
        else
            json_array_append_new(built, build_json(self->values[i], true));
    }
    return built;
}

status node_read_options(arena *memory, const node *map, const option *options,
                         const char *const *others, void **settings) {
    const char **known = NULL;
    int count = 0;
    for (const option *each = options; each->name; each++)
        PUSH(memory, known, count) = each->name;
    for (; others && *others; others++)
        PUSH(memory, known, count) = *others;
    PUSH(memory, known, count) = NULL;

    json_t *given = json_keep(memory, json_object());
    for (int i = 0; i < map->count; i++) {
        const option *found;
        json_t *typed;
        TRY(node_require_known(map->keys[i], "key", known));
        if (option_find(options, map->keys[i]->text, &found) != OK)
            continue;
        TRY_AT(option_check(memory, found, node_to_json(memory, map->values[i]), &typed), "%s: %s",
               map->values[i]->origin.place, found->name);
        json_object_set(given, found->name, typed);
    }
    TRY_NODE(options_read(memory, options, given, settings, NULL), map);
    return OK;
}

json_t *node_to_json(arena *memory, const node *self) {
    return json_keep(memory, build_json(self, false));
}

node *node_from_json(arena *memory, json_t *value, origin from) {
    if (json_is_null(value))
        return node_new(memory, NODE_NULL, "null", from);
    if (!json_is_array(value) && !json_is_object(value))
        return node_new(memory, NODE_TEXT, json_scalar_text(memory, value), from);
    node *self = node_new(memory, json_is_array(value) ? NODE_LIST : NODE_MAP, NULL, from);
    for (size_t i = 0; i < json_array_size(value); i++)
        node_append(memory, self, node_from_json(memory, json_array_get(value, i), from));
    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach(value, key, entry) {
        node *name = node_new(memory, NODE_TEXT, key, from);
        add_entry(memory, self, name, node_from_json(memory, entry, from));
    }
    return self;
}
