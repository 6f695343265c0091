/* The steps that turn a draft into a plan. */
#pragma once

#include "tools/sluice/plan.h"
#include "tools/sluice/plan/draft.h"
#include "tools/sluice/plan/params.h"
#include "tools/sluice/plan/paths.h"

typedef struct {
    arena *memory; /* the plan's; the draft's goes when planning ends */
    bool sketch;   /* see plan_sketch */
    draft draft;
    expander params;
    claims claims;
    plan *plan;
    node **sources;    /* per stage as written: its expanded `from`, or NULL */
    text_list omitted; /* the stages that `when` left out */
} planner;

/* Gives the stage at `position` its filter, settings and entry in `sources`. */
status planner_settle_stage(planner *self, int position);
/* Makes the edges, puts the stages in order, and lets each filter check its outline. */
status planner_wire(planner *self);
/* After the wiring. */
void planner_note_overlap(planner *self);

/* Fills each outline's `sources` and `used` from the edges. */
void planner_link_outlines(plan *built);
