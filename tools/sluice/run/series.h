/* Runs, in turn or side by side, that do their common work once.
 *
 * They share it through the cache: a private, temporary one if the user's is not to be used, a
 * filter is live or an input is a pipe. A pipe is read once, into a copy that every run reads. */
#pragma once

#include "tools/sluice/run/abreast.h"

typedef struct series series;

#define OPTION_REPLICAS(type)                                                                      \
    OPTION_INT(type, replicas, UNSET, .min = 1, .max = MOST_REPLICAS,                              \
               .help = "how many runs to make side by side; it changes no result")

/* Its files go with `memory`, or with the process. With a placement they lie in the current
 * folder, which other hosts share; otherwise in TMPDIR. Up to `replicas` runs are made at a time.
 */
status series_start(arena *memory, bool no_cache, const placement *where, int replicas,
                    series **result);
/* Plans a resolved pipeline, which may run from now on. Await each in the order of adding. */
queued_run *series_add(series *self, json_t *pipeline, const run_settings *with);
/* Gives how it went. Its record and seconds last until its memory is destroyed, or the series'. */
status series_await(series *self, queued_run *run);
/* Plans and runs one in this process. */
status series_run(series *self, arena *memory, json_t *pipeline, const run_settings *with,
                  json_t **record);
/* A new path for a file or folder that lasts as long as the series. */
const char *series_temporary(series *self);
