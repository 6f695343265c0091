/* What a request may say, in its query string or its JSON body. One table checks either. */
#pragma once

#include "pipes/option.h"

typedef enum {
    FIELD_TEXT,    /* `most` bounds its characters */
    FIELD_INTEGER, /* from `least` to `most` */
    FIELD_NUMBER,  /* likewise if `most` is given, and otherwise within a float's range */
    FIELD_FLAG,
    FIELD_TIME,    /* a date as text, or whole seconds since 1970 */
    FIELD_TEXTS,   /* at most `most`; in a query string, the parameter is repeated */
    FIELD_OBJECT,  /* of `members`; the handler checks it if that is NULL */
    FIELD_OBJECTS, /* at most `most` of those */
    FIELD_LIST,    /* of at most `most` entries, which the handler checks */
} field_kind;

/* A table ends with {0}. */
typedef struct field {
    const char *name;
    field_kind kind;
    bool required;
    int64_t least; /* also bounds a text's characters, or a list's length */
    int64_t most;
    const struct field *members;
} field;

/* Refuses an unknown name and lists the known ones; and any wrong type or size. `fields` may be
 * NULL. Once it has passed, nulls are gone, and each time is a whole number of microseconds. */
status fields_check(const field *fields, json_t *object);
/* Puts one parameter of a query string into `object`, with the JSON type that its field has. */
status fields_add_parameter(const field *fields, span name, span text, json_t *object);
/* The length of UTF-8 text, as JSON Schema counts it. */
size_t text_characters(span text);
/* Refuses a body that is not one JSON object. */
status fields_parse(arena *memory, span body, json_t **object);
/* Checks a value as FIELD_TEXT does. */
status given_as_text(const json_t *value, int64_t least, int64_t most);
/* Checks a value as FIELD_NUMBER does. */
status given_within(const json_t *value, int64_t least, int64_t most);
/* Reads a value as FIELD_TIME does. */
status given_time(const json_t *value, int64_t *time);

/* Readers of a checked object. What is absent is `otherwise`, or a span with no start. */
static inline span json_span(const json_t *text) {
    return (span){json_string_value(text), json_string_length(text)};
}

static inline span given_text(const json_t *object, const char *name) {
    return json_span(json_object_get(object, name));
}

static inline int64_t given_integer(const json_t *object, const char *name, int64_t otherwise) {
    const json_t *value = json_object_get(object, name);
    return value ? json_integer_value(value) : otherwise;
}

static inline double given_number(const json_t *object, const char *name, double otherwise) {
    const json_t *value = json_object_get(object, name);
    return value ? json_number_value(value) : otherwise;
}
