/* The cache's folder: where it is, and how it stays small.
 *
 * An entry is KEY.json, with the stage's record, and BATCH.PORT for each stream, where BATCH starts
 * with KEY. Files get there by renaming. Runs share a lock that trimming needs alone, so nothing
 * goes from under a run. */
#pragma once

#include "pipes/text.h"

#include <time.h>

typedef struct {
    const char *key;
    int64_t bytes;
    struct timespec used;
    const char **paths;
    int path_count;
} store_entry;

/* SLUICE_CACHE, or sluice under XDG_CACHE_HOME or ~/.cache. */
status store_folder(arena *memory, const char **folder);
/* SLUICE_CACHE_LIMIT, such as 500MB or 20GB. */
status store_limit(int64_t *bytes);
/* Makes the folder, and holds the shared lock while the arena lasts. */
status store_open(arena *memory, const char **folder);
/* Most recently used first. */
store_entry *store_list(arena *memory, const char *folder, int *count);
/* Removes the least recently used entries beyond the limit. Gives false if a run is under way,
 * which will trim when it ends. */
bool store_trim(int64_t limit);
