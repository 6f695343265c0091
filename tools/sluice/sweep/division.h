/* A trial's plan in the making, as validation.c, carve.c and leaks.c share it. */
#pragma once

#include "tools/sluice/plan/flow.h"

#define USUAL_VALIDATION_SHARE 0.2

/* Marks are per edge of the trial, which keeps the written edges' positions and may add one. */
typedef struct {
    arena *memory;
    const plan *written;
    plan *trial;
    int judge;
    bool *truth;           /* the edges by which the test rows come to the judge, as written */
    bool *undivided;       /* edges upstream of the division, whose rows include held-out ones */
    stage_output held_out; /* the trial's validation rows: an output of the divider */
} division;

static inline bool is_split(const plan *self, int position) {
    return same(filter_at(self, position)->name, "clean.split");
}

static inline bool is_windows(const plan *self, int position) {
    return same(filter_at(self, position)->name, "clean.windows");
}

static inline stage_output output_named(const plan *self, int position, const char *name) {
    return (stage_output){position, port_position(filter_at(self, position)->outputs, name)};
}

/* carve.c: for test rows that come by a way of their own. Splits the training rows, and puts the
 * held-out part in the test rows' place. */
status division_carve(division *self, double share, const char **words);

/* leaks.c: refuses a trial that test rows would reach, or whose score would mean nothing. */
status division_check(const division *self);
