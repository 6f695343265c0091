/* What the users who have events would have seen without them.
 *
 * ingest.sqlite marks the rows that a server recorded. A model keeps those users' other rows
 * apart, so that the server can count each event once, and forget one that is deleted. */
#pragma once

#include "filters/models/histories.h"

#define RECORDED_COLUMN "recorded"

/* The marks, or NULL. */
column *recorded_marks(const table *rows);

typedef struct {
    const int32_t *users; /* [seen.rows], ascending; most models have none */
    sparse seen;          /* as in `histories` */
} unrecorded;

/* `rows` are the events of `given`, numbered as `seen` is. */
unrecorded unrecorded_find(arena *memory, const table *given, const events *rows, feedback meaning,
                           const sparse *seen);
/* Where the user stands among `users`, or -1. */
static inline int32_t unrecorded_row(const unrecorded *self, int32_t user) {
    return sorted_position(self->users, self->seen.rows, user);
}

/* [1, items]: the part of a user's row of `seen` that no event gave. `user` may be NO_CODE. */
sparse unrecorded_history(arena *memory, const unrecorded *self, const sparse *seen, int32_t user);

/* Stores nothing if there are no such users. */
void unrecorded_put(parts *tree, const unrecorded *self);
/* Whether a saved model learned from a server's events. */
bool unrecorded_saved(const parts *tree);
status unrecorded_get(const parts *tree, const sparse *seen, unrecorded *found);
