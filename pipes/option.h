/* A filter's options: one table gives parsing, validation, help and the editor's schema.
 *
 * Each macro takes the settings struct, its field (also the option's name) and the default. */
#pragma once

#include "pipes/text.h"

#include <jansson.h>

typedef enum {
    KIND_INT,    /* int64_t; INT64_MIN when the default is UNSET */
    KIND_REAL,   /* double; NaN when the default is UNSET */
    KIND_FLAG,   /* bool */
    KIND_TEXT,   /* const char *, or NULL */
    KIND_CHOICE, /* int or an enum: the position in `choices`; -1 when the default is NULL */
    KIND_INPUT,  /* const char *: a file to read; "-" is standard input */
    KIND_INPUTS, /* text_list: one or more files to read */
    KIND_OUTPUT, /* const char *: a file to write with stage_create; "-" is standard output */
    KIND_LIST,   /* text_list; a single value is a list of one */
    KIND_INTS,   /* integer_list; likewise */
    KIND_MAP,    /* text_map, in the order written */
    KIND_FOLDER, /* const char *: a folder that outlasts the run, and need not exist yet */
} option_kind;

typedef struct {
    int count;
    const char **values; /* [count], then NULL */
} text_list;

typedef struct {
    int count;
    int64_t *values;
} integer_list;

typedef struct {
    int count;
    const char **keys; /* [count], then NULL */
    const char **values;
} text_map;

/* A table ends with {0}. */
typedef struct {
    const char *name;
    size_t offset;
    size_t settings_size;
    const char *fallback; /* the default as a user would write it (a list as JSON) */
    const char *help;
    const char *const *choices;
    double min; /* 0 unless given; -INFINITY for none */
    double max; /* 0 for none */
    option_kind kind;
    bool above; /* `min` itself is not allowed */
    bool required;
    bool folder; /* an input that is a folder; all of folder_files count in the cache key */
    char letter; /* a short flag beside the long one, for a command's option */
} option;

#define OPTION_AT(of_kind, type, place, called, text, ...)                                         \
    {                                                                                              \
        .name = (called), .kind = (of_kind), .offset = offsetof(type, place),                      \
        .settings_size = sizeof(type), .fallback = (text), __VA_ARGS__                             \
    }
#define OPTION(kind, type, field, text, ...) OPTION_AT(kind, type, field, #field, text, __VA_ARGS__)
/* For a field of the struct that `type` has as `member`. */
#define OPTION_IN(kind, type, member, field, text, ...)                                            \
    OPTION_AT(kind, type, member.field, #field, text, __VA_ARGS__)
#define OPTION_INT(type, field, value, ...) OPTION(KIND_INT, type, field, #value, __VA_ARGS__)
#define OPTION_REAL(type, field, value, ...) OPTION(KIND_REAL, type, field, #value, __VA_ARGS__)
#define OPTION_FLAG(type, field, value, ...) OPTION(KIND_FLAG, type, field, #value, __VA_ARGS__)
#define OPTION_INTS(type, field, value, ...) OPTION(KIND_INTS, type, field, #value, __VA_ARGS__)
#define OPTION_TEXT(type, field, text, ...) OPTION(KIND_TEXT, type, field, text, __VA_ARGS__)
#define OPTION_CHOICE(type, field, text, ...) OPTION(KIND_CHOICE, type, field, text, __VA_ARGS__)
#define OPTION_OUTPUT(type, field, text, ...) OPTION(KIND_OUTPUT, type, field, text, __VA_ARGS__)
#define OPTION_INPUT(type, field, ...) OPTION(KIND_INPUT, type, field, NULL, __VA_ARGS__)
#define OPTION_INPUTS(type, field, ...) OPTION(KIND_INPUTS, type, field, NULL, __VA_ARGS__)
#define OPTION_FOLDER(type, field, ...) OPTION(KIND_FOLDER, type, field, NULL, __VA_ARGS__)
#define OPTION_LIST(type, field, ...) OPTION(KIND_LIST, type, field, NULL, __VA_ARGS__)
#define OPTION_MAP(type, field, ...) OPTION(KIND_MAP, type, field, NULL, __VA_ARGS__)

/* The kinds' names in lower case, such as "int"; then NULL. */
extern const char *const option_kind_names[];

static inline bool option_takes_list(const option *self) {
    return self->kind == KIND_LIST || self->kind == KIND_INPUTS || self->kind == KIND_INTS;
}

static inline bool option_takes_numbers(const option *self) {
    return self->kind == KIND_INT || self->kind == KIND_INTS || self->kind == KIND_REAL;
}

/* Refuses an unknown name, with a suggestion. `options` may be NULL. */
status option_find(const option *options, const char *name, const option **found);
/* The default as text, or NULL if the option has none. */
const char *option_default(const option *self);

/* Checks a value, whose scalars may all be strings, and gives it with its proper JSON type.
 * Null stands for the default. The arena owns the result. */
status option_check(arena *memory, const option *self, json_t *given, json_t **typed);

/* Checks an object of values. Gives the filled settings struct and, unless `complete` is NULL,
 * the typed values with the defaults added. `given` may be NULL. */
status options_read(arena *memory, const option *options, json_t *given, void **settings,
                    json_t **complete);

/* The value under `key`, or NULL. */
const char *text_map_get(const text_map *self, const char *key);

/* A string, number or flag as a user would write it. A string is not copied. */
const char *json_scalar_text(arena *memory, json_t *value);

/* Lets the arena own a reference, and returns it. */
json_t *json_keep(arena *memory, json_t *value);
