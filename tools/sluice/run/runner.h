/* Runs a plan: one process per stage, until all have finished or one has failed. */
#pragma once

#include "tools/sluice/plan.h"

typedef enum {
    SHOW_NOTHING,
    SHOW_NOTES, /* and, on a terminal, progress that is wiped at the end */
    SHOW_ALL,   /* and each stage as it finishes, and the tables at the end */
} verbosity;

typedef struct {
    int64_t seed;
    int64_t threads; /* per stage; below 1 means one per processor */
    bool no_cache;
    const char *out; /* the output folder; NULL for a fresh one under runs/ */
    /* Makes no folder and leaves no records: relative outputs are under the current folder. */
    bool no_folder;
    verbosity show;
} run_settings;

/* The flags for a command whose settings have these fields. */
#define OPTIONS_RUN(type)                                                                          \
    OPTION_INT(type, seed, 0, .help = "the seed of every random choice"),                          \
        OPTION_INT(type, threads, UNSET, .min = 1, .max = 1024,                                    \
                   .help = "threads per stage; by default, one per processor"),                    \
        OPTION_FLAG(type, no_cache, false, .help = "neither use nor keep earlier results")

/* Gives the run's record, as in run.json (docs/running.md), with the output folder as "folder". */
status run_plan(arena *memory, const plan *planned, const run_settings *with, json_t **record);
/* Prints which stages would run, and why. */
status run_explain(arena *memory, const plan *planned, const run_settings *with);
