/* What the users who have events would have seen without them.
 *
 * ingest.sqlite marks the rows that a server recorded. A model keeps those users' other rows
 * apart, so that the server can count each event once, and forget one that is deleted. */
#pragma once

#include "filters/models/histories.h"

#define RECORDED_COLUMN "recorded"

typedef struct {
    const int32_t *users; /* [seen.rows], ascending; most models have none */
    sparse seen;          /* as in `histories` */
} unrecorded;

/* `rows` are the events of `given`, numbered as `seen` is. */
unrecorded unrecorded_find(arena *memory, const table *given, const events *rows, feedback meaning,
                           const sparse *seen);
/* Stores nothing if there are no such users. */
void unrecorded_put(parts *tree, const unrecorded *self);
status unrecorded_get(const parts *tree, const sparse *seen, unrecorded *found);
