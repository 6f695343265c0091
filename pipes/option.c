#include "pipes/option.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

const char *const option_kind_names[] = {"int",   "real",   "flag",   "text", "choice",
                                         "input", "inputs", "output", "list", "ints",
                                         "map",   "folder", NULL};

static void release_json(void *value) {
    json_decref(value);
}

json_t *json_keep(arena *memory, json_t *value) {
    arena_defer(memory, release_json, value);
    return value;
}

const char *text_map_get(const text_map *self, const char *key) {
    int position = text_position(self->keys, key);
    return position < 0 ? NULL : self->values[position];
}

status option_find(const option *options, const char *name, const option **found) {
    SCRATCH(scratch);
    const char **names = NULL;
    int count = 0;
    for (*found = options; *found && (*found)->name; ++*found) {
        if (same((*found)->name, name))
            return OK;
        PUSH(scratch, names, count) = (*found)->name;
    }
    PUSH(scratch, names, count) = NULL;
    return refuse_unknown("option", name, names);
}

const char *option_default(const option *self) {
    return self->fallback && !same(self->fallback, "UNSET") ? self->fallback : NULL;
}

const char *json_scalar_text(arena *memory, json_t *value) {
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    if (json_is_integer(value))
        return text_format(memory, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    double real = json_real_value(value);
    const char *brief = text_format(memory, "%.*g", DBL_DIG, real);
    return strtod(brief, NULL) == real ? brief : text_format(memory, "%.*g", DBL_DECIMAL_DIG, real);
}

static status scalar_text(arena *memory, json_t *value, const char **text) {
    if (json_is_array(value) || json_is_object(value) || json_is_null(value))
        return refuse("expected a single value, not %s", json_is_array(value)    ? "a list"
                                                         : json_is_object(value) ? "a map"
                                                                                 : "nothing");
    *text = json_scalar_text(memory, value);
    return OK;
}

static status check_bounds(const option *self, double value) {
    if (self->above ? value <= self->min : value < self->min)
        return refuse("must be %s %.15g, not %.15g", self->above ? "above" : "at least", self->min,
                      value);
    if (self->max != 0 && value > self->max)
        return refuse("must be at most %.15g, not %.15g", self->max, value);
    return OK;
}

/* Takes 1_000 and 1e3 as well. */
static status check_number(arena *memory, const option *self, const char *text, json_t **typed) {
    char *digits = NEW(memory, char, strlen(text) + 1);
    for (size_t from = 0, to = 0; text[from]; from++)
        if (text[from] != '_')
            digits[to++] = text[from];
    double value;
    int64_t whole;
    if (!text_to_real(span_of(digits), &value))
        return refuse("expected a number, not '%.80s'", text);
    TRY(check_bounds(self, value));
    if (self->kind == KIND_REAL)
        *typed = json_real(value);
    else if (text_to_integer(span_of(digits), &whole))
        *typed = json_integer(whole);
    else if (value != floor(value))
        return refuse("expected a whole number, not '%.80s'", text);
    else if (fabs(value) > 0x1p53)
        return refuse("'%.80s' is too large", text);
    else
        *typed = json_integer((int64_t)value);
    return OK;
}

static int position_ignoring_case(const char *const *names, const char *name) {
    for (int i = 0; names[i]; i++)
        if (strcasecmp(names[i], name) == 0)
            return i;
    return -1;
}

/* Gives a new reference. */
static status check_scalar(arena *memory, const option *self, json_t *given, json_t **typed) {
    const char *text;
    TRY(scalar_text(memory, given, &text));
    if (option_takes_numbers(self))
        return check_number(memory, self, text, typed);
    if (self->kind == KIND_FLAG) {
        int word = position_ignoring_case(
            NAMES("false", "true", "no", "yes", "off", "on", "0", "1"), text);
        if (word < 0)
            return refuse("expected true or false, not '%.80s'", text);
        *typed = json_boolean(word % 2);
        return OK;
    }
    if (self->choices) {
        int choice = position_ignoring_case(self->choices, text);
        if (choice < 0)
            return refuse_unknown("value", text, self->choices);
        text = self->choices[choice];
    }
    if (!*text && (self->kind == KIND_INPUT || self->kind == KIND_INPUTS ||
                   self->kind == KIND_OUTPUT || self->kind == KIND_FOLDER))
        return refuse("the path is empty");
    *typed = json_string_nocheck(text);
    return OK;
}

static status check_list(arena *memory, const option *self, json_t *given, json_t *list) {
    size_t count = json_is_array(given) ? json_array_size(given) : 1;
    if (count == 0 && self->required)
        return refuse("the list is empty");
    for (size_t i = 0; i < count; i++) {
        json_t *typed;
        TRY(check_scalar(memory, self, json_is_array(given) ? json_array_get(given, i) : given,
                         &typed));
        json_array_append_new(list, typed);
    }
    return OK;
}

static status check_map(arena *memory, const option *self, json_t *given, json_t *map) {
    if (!json_is_object(given))
        return refuse("expected a map, such as {name: value}");
    const char *key;
    json_t *value;
    json_object_foreach(given, key, value) {
        json_t *typed;
        TRY_AT(check_scalar(memory, self, value, &typed), "%s", key);
        json_object_set_new_nocheck(map, key, typed);
    }
    return OK;
}

status option_check(arena *memory, const option *self, json_t *given, json_t **typed) {
    *typed = json_null();
    if (!given || json_is_null(given)) {
        if (self->required)
            return refuse("a value is required");
        if (!option_default(self))
            return OK;
        const char *text = option_default(self);
        json_t *list = option_takes_list(self) ? json_loads(text, 0, NULL) : NULL;
        given = json_keep(memory, list ? list : json_string(text));
    }
    if (self->kind == KIND_MAP)
        return check_map(memory, self, given, *typed = json_keep(memory, json_object()));
    if (option_takes_list(self))
        return check_list(memory, self, given, *typed = json_keep(memory, json_array()));
    TRY(check_scalar(memory, self, given, typed));
    json_keep(memory, *typed);
    return OK;
}

static text_list texts_of(arena *memory, json_t *list) {
    text_list texts = {(int)json_array_size(list),
                       NEW(memory, const char *, json_array_size(list) + 1)};
    for (int i = 0; i < texts.count; i++)
        texts.values[i] = json_string_value(json_array_get(list, (size_t)i));
    return texts;
}

static integer_list integers_of(arena *memory, json_t *list) {
    integer_list integers = {(int)json_array_size(list),
                             NEW(memory, int64_t, json_array_size(list))};
    for (int i = 0; i < integers.count; i++)
        integers.values[i] = json_integer_value(json_array_get(list, (size_t)i));
    return integers;
}

static text_map map_of(arena *memory, json_t *object) {
    size_t size = json_object_size(object) + 1;
    text_map map = {0, NEW(memory, const char *, size), NEW(memory, const char *, size)};
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        map.keys[map.count] = key;
        map.values[map.count++] = json_string_value(value);
    }
    return map;
}

static void store(arena *memory, const option *self, json_t *value, void *field) {
    bool unset = json_is_null(value);
    switch (self->kind) {
    case KIND_INT:
        *(int64_t *)field = unset ? INT64_MIN : json_integer_value(value);
        break;
    case KIND_REAL:
        *(double *)field = unset ? NAN : json_real_value(value);
        break;
    case KIND_FLAG:
        *(bool *)field = json_is_true(value);
        break;
    case KIND_CHOICE:
        *(int *)field = unset ? -1 : text_position(self->choices, json_string_value(value));
        break;
    case KIND_TEXT:
    case KIND_INPUT:
    case KIND_OUTPUT:
    case KIND_FOLDER:
        *(const char **)field = json_string_value(value);
        break;
    case KIND_INPUTS:
    case KIND_LIST:
        *(text_list *)field = texts_of(memory, value);
        break;
    case KIND_INTS:
        *(integer_list *)field = integers_of(memory, value);
        break;
    case KIND_MAP:
        *(text_map *)field = map_of(memory, value);
        break;
    }
}

status options_read(arena *memory, const option *options, json_t *given, void **settings,
                    json_t **complete) {
    const char *name;
    json_t *value;
    const option *each;
    json_object_foreach(given, name, value) {
        TRY(option_find(options, name, &each));
    }
    size_t size = 0;
    for (each = options; each && each->name; each++)
        size = each->settings_size > size ? each->settings_size : size;
    *settings = arena_alloc(memory, size, 1);
    json_t *all = json_keep(memory, json_object());
    for (each = options; each && each->name; each++) {
        TRY_AT(option_check(memory, each, json_object_get(given, each->name), &value), "%s",
               each->name);
        store(memory, each, value, (char *)*settings + each->offset);
        if (!json_is_null(value))
            json_object_set(all, each->name, value);
    }
    if (complete)
        *complete = all;
    return OK;
}
