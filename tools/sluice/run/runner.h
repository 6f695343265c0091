/* Runs a plan: one process per stage, until all have finished or one has failed. */
#pragma once

#include "tools/sluice/place/place.h"

typedef enum {
    SHOW_NOTHING,
    SHOW_PROGRESS, /* on a terminal it is wiped at the end */
    SHOW_NOTES,
    SHOW_ALL, /* and each stage as it finishes, and the tables at the end */
} verbosity;

/* A file that a command adds to a run's folder. It appears with the rest, and replaces one of the
 * run's own if it has that name. */
typedef struct {
    const char *name;
    status (*write)(void *context, json_t *record, FILE *file);
    void *context;
} extra_file;

/* An output that the caller reads after the run. */
typedef struct {
    int stage, output;
    arena *memory;
    struct inlet *stream; /* the runner opens it, in `memory` */
} run_tap;

typedef struct {
    void (*hear)(void *context, int position); /* may be NULL */
    void *context;
} run_listener;

typedef struct {
    int64_t seed;
    int64_t threads;            /* per stage; below 1 means one per processor */
    const placement *placement; /* NULL: all stages run here */
    bool no_cache;
    bool keep_live;  /* caches even live filters: only for a cache that goes with the command */
    const char *out; /* the output folder; NULL for a fresh one under runs/ */
    /* Makes no folder and leaves no records: relative outputs are under the current folder. */
    bool no_folder;
    verbosity show;
    run_tap *tap;             /* with this, the run gives no record and publishes no files */
    const extra_file *extras; /* ends with {0}; may be NULL */
    /* Unless NULL, it learns whether a run across machines failed through a fault of a host, an
     * engine or a link, rather than through what a stage was given. */
    bool *struck;
    run_listener settled; /* hears of each stage that is in the cache, or is not to be kept */
} run_settings;

/* The flags for a command whose settings have these fields. */
#define OPTIONS_RUN(type)                                                                          \
    OPTION_INT(type, seed, 0, .help = "the seed of every random choice"),                          \
        OPTION_INT(type, threads, UNSET, .min = 1, .max = 1024,                                    \
                   .help = "threads per stage; by default, one per processor"),                    \
        OPTION_FLAG(type, no_cache, false, .help = "neither use nor keep earlier results")

/* Gives the run's record, as in run.json (docs/running.md), with the output folder as "folder". */
status run_plan(arena *memory, const plan *planned, const run_settings *with, json_t **record);
/* A fact from a stage's plain round, or NULL; and the same as a number, or NaN. */
const char *record_fact(json_t *record, const char *stage_name, const char *name);
double record_number(json_t *record, const char *stage_name, const char *name);
/* Prints which stages would run, and why. */
status run_explain(arena *memory, const plan *planned, const run_settings *with);
/* Refuses now what run_plan would refuse of the outputs, and says whether one is standard output.
 */
status run_check_outputs(const plan *planned, const run_settings *with, bool *use_stdout);

/* Refuses stages that cannot run where they are placed. It writes nothing. */
status run_check_places(const plan *planned, const placement *where);
/* Makes a new folder under runs/, named after `name` and the time. */
status run_make_folder(arena *memory, const char *name, const char **folder);
/* The name, in a run's folder, of the saved stream with a stage's metrics for each user. */
const char *run_user_metrics_file(arena *memory, const char *stage_name);
/* As the run's own JSON files are written. */
enum { RECORD_DIGITS = 15 };
void run_print_json(json_t *value, FILE *file);
