/* Notes a model that is judged on rows that it has learned from. A sweep refuses that, and more. */
#include "pipes/cut.h"
#include "tools/sluice/plan/flow.h"
#include "tools/sluice/plan/planner.h"
#include "tools/sluice/plan/query.h"

/* The edges by which rows come to an input; none if the stage has no input of that name. */
static bool *way_to(arena *memory, const plan *self, int position, const char *input) {
    bool *way = NEW(memory, bool, self->edge_count);
    flow_mark_to_input(self, position, port_position(filter_at(self, position)->inputs, input),
                       way);
    return way;
}

/* Whether the stage takes its test rows out of its input `rows`. */
static bool divides(const plan *self, int position) {
    const filter *runs = filter_at(self, position);
    for (int i = 0; i < self->edge_count; i++)
        if (self->edges[i].to_stage == position &&
            self->edges[i].to_port == port_position(runs->inputs, "held_out"))
            return false;
    return same(runs->name, "clean.split") || same(runs->name, "clean.windows");
}

/* Whether the learner reads the test rows, or the log that holds them. A log that
 * comes through other stages may have lost them on the way, so it does not count. */
static bool overlaps(const plan *self, int learner, stage_output test) {
    SCRATCH(scratch);
    const bool *undivided = way_to(scratch, self, test.stage, "rows");
    for (const planned_edge *edge = self->edges; edge < self->edges + self->edge_count; edge++)
        if (edge->to_stage == learner && edge->to_port == 0 &&
            (edge_leaves(edge, test) || flow_includes(self, undivided, edge_source(edge))))
            return true;
    return false;
}

/* `noted`: [stage_count] */
static void note_learners(arena *memory, plan *self, int judge, stage_output test, bool *noted) {
    SCRATCH(scratch);
    const bool *judged = plan_upstream(scratch, self, judge);
    const bool *earlier = plan_upstream(scratch, self, test.stage);
    for (int learner = 0; learner < self->stage_count; learner++) {
        if (!judged[learner] || earlier[learner] || noted[learner] ||
            !stage_learns(self, learner) || !overlaps(self, learner, test))
            continue;
        noted[learner] = true;
        plan_note(memory, self,
                  text_format(scratch,
                              "'%s' learns from the rows that '%s' judges it on, so those metrics "
                              "mean nothing; feed it from %s.train",
                              name_at(self, learner), name_at(self, judge),
                              name_at(self, test.stage)));
    }
}

void planner_note_overlap(planner *self) {
    SCRATCH(scratch);
    plan *wired = self->plan;
    bool *noted = NEW(scratch, bool, wired->stage_count);
    for (int judge = 0; judge < wired->stage_count; judge++) {
        if (!text_starts_with(filter_at(wired, judge)->name, "evaluate."))
            continue;
        const bool *truth = way_to(scratch, wired, judge, "truth");
        for (int split = 0; split < judge; split++) {
            stage_output test = {split, port_position(filter_at(wired, split)->outputs, "test")};
            if (divides(wired, split) && flow_includes(wired, truth, test))
                note_learners(self->memory, wired, judge, test, noted);
        }
    }
}
