/* A sweep: planned in full by prepare.c, run by search.c, and told by results.c. */
#pragma once

#include "tools/sluice/plan/load.h"
#include "tools/sluice/run/series.h"
#include "tools/sluice/sweep/block.h"

/* One point of the space at one rung. */
typedef struct {
    json_t *settings; /* name -> value */
    json_t *pipeline; /* judged on validation rows */
    json_t *final;    /* what runs if it wins */
    int point;
    int rung;

    int number; /* from 1, in the order of running; 0 if it has not run */
    double seconds;
    const char *error; /* NULL unless it failed */
    json_t *metrics;
    double score;
} trial;

typedef struct {
    arena *memory;
    sweep_block *block; /* its metric and goal are settled by the first trial that succeeds */
    const char *stage;  /* the judge */
    const char *validation;
    json_t *notes; /* its keys are what the planner said of any trial */
    int point_count;
    int rung_count;
    trial *trials; /* [rung_count, point_count] */

    trial **ran; /* in the order of running */
    int ran_count;
} sweep;

/* Plans and checks every trial that might run. */
status sweep_prepare(arena *memory, const draft *written, uint64_t seed, sweep *result);
/* "fit.l2=10 fit.factors=8" */
const char *trial_words(arena *memory, const trial *self);

/* Runs the trials, with a line for each on standard error. Fails if they all do, or if a fault
 * strikes one across machines. */
status sweep_search(sweep *self, series *runs, const run_settings *with);
/* [ran_count]: the later rung first, then the better score, then the earlier; failures last. */
trial **sweep_ranking(const sweep *self);

void sweep_print_table(const sweep *self, FILE *file);
/* As sweep.json, without what only the final run can tell. */
json_t *sweep_to_json(const sweep *self);
