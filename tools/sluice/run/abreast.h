/* Makes runs side by side, each in a child of this process.
 *
 * A run waits while another is computing a stage that both have, and then finds it in the cache. */
#pragma once

#include "tools/sluice/run/janitor.h"
#include "tools/sluice/run/runner.h"

typedef struct abreast abreast;

typedef struct {
    arena *memory; /* for the results; it must last until the run has ended */
    const plan *plan;
    run_settings with;

    bool ended;
    status outcome;
    const char *error;
    bool struck; /* see run_settings */
    json_t *record;
    double seconds;
} queued_run;

/* `cleaner` stops the children if this process ends. They leave their results in `folder`. */
abreast *abreast_new(arena *memory, int lanes, janitor *cleaner, const char *folder);
void abreast_add(abreast *self, queued_run *run);
/* Keeps the lanes busy, with the earliest runs that can start, until this one has ended. */
status abreast_await(abreast *self, const queued_run *run);
