/* What the readers of items, requests and dialogues share. */
#pragma once

#include "filters/ingest/lines.h"
#include "pipes/filter.h"

typedef enum { FORM_JSON_LINES, FORM_FASCODE } talk_form;
enum { SPEAKERS_ALL, SPEAKERS_USER };

#define FASCODE_ENCODING "CP949"

// clang-format off
#define FORM_OPTIONS(settings) \
    OPTION_INPUT(settings, path, .required = true, .help = "the file: plain, gzip or zstd"), \
    OPTION_CHOICE(settings, format, "jsonl", .choices = NAMES("jsonl", "fascode"), \
                  .help = "JSON Lines, or the layout of the FASCODE data set"), \
    OPTION_TEXT(settings, encoding, NULL, .help = "by default UTF-8, or CP949 for fascode")
#define SPEAKERS_OPTION(settings) \
    OPTION_CHOICE(settings, speakers, "all", .choices = NAMES("all", "user"), \
                  .help = "whose turns make up the text")
// clang-format on

static inline const char *form_encoding(talk_form form, const char *given) {
    return (given && *given) || form != FORM_FASCODE ? given : FASCODE_ENCODING;
}

/* No rows, and a column of text for each name; `user` and `item` are in their id spaces. */
table *texts_new(arena *memory, const char *const *names);
/* Adds a row whose first `count` columns are these texts; an empty one is missing. Refuses one that
 * is too long for a table. */
status texts_add(table *rows, const span *cells, int count);

/* Pieces of text, each on a line of its own. Start it as `{.memory = ...}`. */
typedef struct {
    arena *memory;
    char *bytes;
    size_t length;
} passage;

/* Passes over an empty piece. Refuses to grow too long for a table. */
status passage_add(passage *self, span piece);

static inline span passage_text(const passage *self) {
    return (span){self->bytes, self->length};
}

/* A line of JSON Lines, which the arena owns. */
status object_parse(arena *memory, span line, json_t **object);
/* The text of an id, which is a string or a whole number. `what` names it in a refusal. */
status json_id(arena *memory, json_t *value, const char *what, span *id);
/* The id under the key `id`, or else under `role`. */
status object_id(arena *memory, json_t *object, const char *role, span *id);
/* Adds `value`, a string or a list of them; null or none adds nothing. */
status passage_add_json(passage *self, json_t *value, const char *key);
/* Adds an object's `text` or `turns`. A turn is a string, or an object with `text` and perhaps
 * `speaker`. With `user_only`, a turn whose speaker is other than "user" is passed over. */
status passage_add_request(passage *self, const json_t *object, bool user_only);
