/* A comparison, as the files of this folder share it. */
#pragma once

#include "tools/sluice/run/series.h"

/* One of the runs compared. */
typedef struct {
    const char *name;
    json_t *pipeline; /* resolved */
    int64_t seed;
    bool given;         /* the user named its folder; otherwise it is run here, and not kept */
    const char *folder; /* NULL until it has run */
    json_t *record;     /* run.json */
    const char *judge;
    const plan *whole; /* with the stages that the judge does not need; NULL for a folder */
    json_t *stages;    /* of the record: the judge and all that feed it, in the order of the plan */
} entrant;

typedef struct {
    arena *memory;
    const char *stage; /* the judge that the user named, or NULL */
    int64_t threads;
    const placement *placement;
    series *runs;
    entrant *entrants; /* the first is the baseline */
    int count;
    json_t *result; /* comparison.json */
} comparison;

static inline json_t *entrant_metrics(const entrant *self) {
    return json_object_get(json_object_get(self->record, "metrics"), self->judge);
}

/* The entry of `result` for one run's metric. */
static inline json_t *comparison_cell(const comparison *self, int run, const char *metric) {
    json_t *entry = json_array_get(json_object_get(self->result, "runs"), (size_t)run);
    return json_object_get(json_object_get(entry, "metrics"), metric);
}

/* entrants.c */

/* Adds a run folder or a pipeline file, and then each of `tries` as a variant of it. */
status entrants_add(comparison *self, const char *path, text_list sets, int64_t seed,
                    text_list tries);
/* Runs those that have not run, and refuses any that cannot be compared with the first of its
 * group; a group has `self->count`. Without `keep_users` a run leaves only its record. */
status entrants_run(comparison *self, entrant *all, int count, bool keep_users);
/* What `stages` should hold, once `record` and `judge` are set. */
json_t *entrant_stages(arena *memory, const entrant *self);
/* To the digits that run.json keeps, so that a run equals itself read from its folder. */
double entrant_value(const entrant *self, const char *metric);
/* Path -> checksum, for the inputs and the code that it read; null for a pipe. */
json_t *entrant_files(arena *memory, const entrant *self);
/* Leaves in a given run's pipeline only what a rerun needs. */
status entrant_trim(const comparison *self, entrant *each);

/* terms.c */

/* Refuses runs whose test data, candidates or masking differ. */
status terms_check(const entrant *first, const entrant *other);
/* Adds "notes", on the runs that mask other items or whose masking cannot be checked. */
void terms_add_notes(const comparison *self);

/* differences.c: adds "differences", and each run's "settings". */
void differences_add(const comparison *self);

/* users.c */

/* A run's metrics for each user, over all rounds, as statistics.h takes them. */
typedef struct {
    dictionary *ids;
    double *weights; /* [ids]: all arrays are in the order of the ids' bytes */
    double **parts;  /* [metrics][ids]; NULL for a metric that is no mean over users */
} user_metrics;

/* The parts of RMSE are squared errors, so its mean needs a root. */
static inline bool metric_is_root(const char *name) {
    return same(name, "rmse");
}

status users_read(arena *memory, const entrant *from, text_list metrics, user_metrics *result);

/* inference.c */

/* Adds the intervals, the tests and the verdicts. */
status inference_add(const comparison *self, text_list metrics);
/* Whether the paired test finds that the first two runs differ in the metric. It cannot, for one
 * that is no mean over users. */
status inference_differs(const comparison *self, const char *metric, bool *differs);

/* seeds.c */

/* Readies the given runs to be run again. Refuses one whose files are not as they were. */
status seeds_prepare(const comparison *self);
/* Reruns all under `count` seeds, and adds the spreads. */
status seeds_add(comparison *self, text_list metrics, int count);

/* table.c */
void comparison_print(json_t *result, FILE *file);
