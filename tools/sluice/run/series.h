/* Runs, one after another, that do their common work once.
 *
 * They share it through the cache: a private, temporary one if the user's is not to be used, a
 * filter is live or an input is a pipe. A pipe is read once, into a copy that every run reads. */
#pragma once

#include "tools/sluice/run/runner.h"

typedef struct series series;

/* Its files go with `memory`, or with the process. With a placement they lie in the current
 * folder, which other hosts share; otherwise in TMPDIR. */
status series_start(arena *memory, bool no_cache, const placement *where, series **result);
/* Plans and runs a resolved pipeline. */
status series_run(series *self, arena *memory, json_t *pipeline, const run_settings *with,
                  json_t **record);
/* A new path for a file or folder that lasts as long as the series. */
const char *series_temporary(series *self);
