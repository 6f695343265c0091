/* The cache's folder: where it is, and how it stays small.
 *
 * An entry is KEY.json, with the stage's record, and BATCH.PORT for each stream, where BATCH starts
 * with KEY. Until a stage that trains has finished, it may have KEY.*.checkpoint instead.
 * Files get there by renaming. Runs share a lock that trimming needs alone, so nothing
 * goes from under a run. */
#pragma once

#include "pipes/option.h"

#include <time.h>

typedef struct {
    const char *key;
    int64_t bytes;
    struct timespec used;
    const char **paths;
    int path_count;
    bool is_result; /* it has a KEY.json */
    bool has_checkpoint;
} store_entry;

/* SLUICE_CACHE, or sluice under XDG_CACHE_HOME or ~/.cache. */
status store_folder(arena *memory, const char **folder);
/* SLUICE_CACHE_LIMIT, such as 500MB or 20GB. */
status store_limit(int64_t *bytes);
/* Makes the folder, and holds the shared lock while the arena lasts. */
status store_open(arena *memory, const char **folder);

/* A value's checksum, or NULL if it is not valid JSON. The order of keys counts, as it can in a
 * map option. */
const char *store_key(arena *memory, json_t *value);
const char *store_entry_path(arena *memory, const char *folder, const char *key);
/* Files of JSON carry their checksum. Gives NULL for one that is missing or damaged. */
json_t *store_load(arena *memory, const char *path);
/* Writes in `draft_folder` first. A failure only leaves the file as it was. */
void store_save(const char *draft_folder, const char *path, json_t *value);

text_list store_checkpoints(arena *memory, const char *folder, const char *key);

/* Most recently used first. */
store_entry *store_list(arena *memory, const char *folder, int *count);
/* Removes the least recently used entries beyond the limit. Gives false if a run is under way,
 * which will trim when it ends. */
bool store_trim(int64_t limit);
