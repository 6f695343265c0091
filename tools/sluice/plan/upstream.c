/* Cuts a plan down to what one output needs. */

#include "tools/sluice/plan/planner.h"
#include "tools/sluice/plan/query.h"

enum { LEFT_OUT = -1 };

/* [stage_count]: where each stage goes. */
static int *places_upstream(arena *memory, const plan *self, int last) {
    const bool *needed = plan_upstream(memory, self, last);
    int *places = NEW(memory, int, self->stage_count);
    for (int i = 0, count = 0; i < self->stage_count; i++)
        places[i] = needed[i] ? count++ : LEFT_OUT;
    return places;
}

status plan_keep_upstream(plan *self, int *last, int output) {
    SCRATCH(scratch);
    const int *places = places_upstream(scratch, self, *last);
    for (int i = 0; i <= *last; i++) {
        planned_stage *each = &self->stages[i];
        if (places[i] != LEFT_OUT)
            self->stages[places[i]] =
                (planned_stage){{each->outline.name, each->outline.filter, each->outline.settings},
                                each->options,
                                each->replicas};
    }
    *last = places[*last];
    self->stage_count = *last + 1;
    int edge_count = self->edge_count;
    self->edge_count = 0;
    for (int i = 0; i < edge_count; i++) {
        planned_edge edge = self->edges[i];
        edge.from_stage = places[edge.from_stage];
        edge.to_stage = places[edge.to_stage];
        if (edge.to_stage != LEFT_OUT)
            self->edges[self->edge_count++] = edge;
    }
    planner_link_outlines(self);
    outline *tapped = &self->stages[*last].outline;
    tapped->used[output] = true;
    if (tapped->filter->check)
        TRY_AT(tapped->filter->check(tapped), "stage '%s'", tapped->name);
    return OK;
}
