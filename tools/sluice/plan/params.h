/* Replaces ${param} in values. */
#pragma once

#include "tools/sluice/plan/node.h"

/* Start it as `{.memory = ..., .params = ...}`. */
typedef struct {
    arena *memory;
    const node *params; /* a map */

    bool used[MOST_KEYS];   /* by position in `params` */
    int open[MOST_NESTING]; /* the params being expanded, outermost first */
    int open_count;
    size_t weight; /* of all results so far */
} expander;

/* A value that is one ${param} becomes that param, with its kind and origin. Longer text takes
 * its folder from whoever wrote its start, and its place from the latest layer that had a part.
 * `$${` stands for `${`. */
status params_expand(expander *self, const node *value, node **result);

/* Text that expands to `text`. */
const char *params_escape(arena *memory, const char *text);
