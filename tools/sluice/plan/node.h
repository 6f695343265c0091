/* A pipeline as it was written: a tree in which every value knows where it came from. */
#pragma once

#include "pipes/option.h"

/* Aliases and params repeat values, so a small file can stand for a huge pipeline. A value's
 * weight is its text's length plus NODE_WEIGHT for each node. */
enum { MOST_NESTING = 32, MOST_KEYS = 4096, NODE_WEIGHT = 16, MOST_WEIGHT = 4 << 20 };

typedef struct {
    const char *place;  /* starts a message: "movies.yaml:3:7" or "--set k=5" */
    const char *folder; /* absolute: where a relative path starts */
    int layer;          /* 0 for the first base, one more for each file on it and for --set */
    bool literal;       /* its text holds no ${param} */
    bool unparsed;      /* given by --set: text, unless it is used as a list or a map */
} origin;

typedef enum { NODE_NULL, NODE_TEXT, NODE_LIST, NODE_MAP } node_kind;

typedef struct node {
    node_kind kind;
    origin origin;
    const char *text; /* a null keeps its spelling, which may be "" */
    int count;
    struct node **values; /* [count] */
    struct node **keys;   /* [count], in a map */
} node;

/* Errors that start with the node's place. */
#define refuse_at(culprit, ...)                                                                    \
    (error_set(__VA_ARGS__), error_prefix("%s", (culprit)->origin.place), REFUSED)
#define TRY_NODE(call, culprit) TRY_AT(call, "%s", (culprit)->origin.place)

/* `text` is NULL for a list or a map. */
node *node_new(arena *memory, node_kind kind, const char *text, origin from);
/* A copy that can gain or lose entries; the entries themselves are shared. */
node *node_copy(arena *memory, const node *source);
void node_append(arena *memory, node *list, node *value);

/* Where `key` stands in the map, or -1. */
int node_position(const node *map, const char *key);
/* The key's value, or NULL if it is absent or null. */
node *node_get(const node *map, const char *key);
/* A key that is there already keeps its position. */
void node_set(arena *memory, node *map, node *key, node *value);
void node_remove(node *map, int position);
/* Ends in NULL. */
const char *const *node_keys(arena *memory, const node *map);

/* Refuses another kind: "<what> must be a map, not a list". */
status node_require(const node *self, node_kind kind, const char *what);
/* Refuses a key that is none of `known`, with a suggestion. */
status node_require_known(const node *key, const char *what, const char *const *known);

/* Fills a struct from a map, which may also hold the keys `others`. */
status node_read_options(arena *memory, const node *map, const option *options,
                         const char *const *others, void **settings);

/* Every scalar becomes a string or null. The arena owns the result. */
json_t *node_to_json(arena *memory, const node *self);
/* The nodes borrow their text from `value`. */
node *node_from_json(arena *memory, json_t *value, origin from);
