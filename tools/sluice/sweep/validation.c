#include "tools/sluice/sweep/validation.h"

#include "tools/sluice/plan/query.h"
#include "tools/sluice/sweep/division.h"

#include <math.h>

/* The first split or windows whose test rows the judge reads, or -1. */
static int find_split(const division *self) {
    const plan *written = self->written;
    for (int i = 0; i < written->stage_count; i++)
        if ((is_split(written, i) || is_windows(written, i)) &&
            flow_includes(written, self->truth, output_named(written, i, "test")))
            return i;
    return -1;
}

/* A later stage may read the whole log, as for a catalogue. In a trial it gets all but the test
 * rows. */
static void withhold_test_rows(division *self, int split) {
    plan *trial = self->trial;
    const planned_edge *feed = NULL;
    for (int i = 0; i < trial->edge_count; i++) {
        if (trial->edges[i].to_stage != split || trial->edges[i].to_port != 0)
            continue;
        if (feed)
            return; /* no one source is the whole log */
        feed = &trial->edges[i];
    }
    const bool *earlier = plan_upstream(self->memory, trial, split);
    stage_output full = output_named(trial, split, "full");
    for (planned_edge *edge = trial->edges; feed && edge < trial->edges + trial->edge_count; edge++)
        if (!earlier[edge->to_stage] && edge_leaves(edge, edge_source(feed)))
            *edge = (planned_edge){full.stage, full.port, edge->to_stage, edge->to_port};
}

static status use_split(division *self, int split, double share, const char **words) {
    plan *trial = self->trial;
    json_t *options = trial->stages[split].options;
    const char *by = json_string_value(json_object_get(options, "by"));
    if (by && same(by, "folds"))
        return refuse("'%s' splits by folds, so every row is a test row and none is left to choose "
                      "on; sweep with another `by`",
                      name_at(trial, split));
    double own = json_number_value(json_object_get(options, "validation"));
    if (isnan(share))
        share = own > 0 ? own : USUAL_VALIDATION_SHARE;
    json_object_set_new(options, "validation", json_real(share));

    self->held_out = output_named(trial, split, "validation");
    flow_mark_to_input(trial, split, 0, self->undivided);
    flow_redirect(trial, output_named(trial, split, "test"), self->held_out);
    flow_redirect(trial, output_named(trial, split, "full"), output_named(trial, split, "train"));
    withhold_test_rows(self, split);
    const char *unit = by && same(by, "users") ? "users" : "rows";
    *words = by && same(by, "last")
                 ? text_format(self->memory, "each user's last row that '%s' does not test on",
                               name_at(trial, split))
                 : text_format(self->memory, "%g%% of the %s that '%s' does not test on",
                               100 * share, unit, name_at(trial, split));
    return OK;
}

static status use_windows(division *self, int windows, double share, const char **words) {
    plan *trial = self->trial;
    json_t *options = trial->stages[windows].options;
    if (!isnan(share) || json_is_true(json_object_get(options, "validation")))
        return refuse("trials are judged on the rounds before those that '%s' scores; leave out "
                      "`validation`",
                      name_at(trial, windows));
    json_object_set_new(options, "validation", json_true());
    self->held_out = output_named(trial, windows, "test");
    flow_mark_to_input(trial, windows, 0, self->undivided);
    *words = text_format(self->memory, "the rounds before those that '%s' scores",
                         name_at(trial, windows));
    return OK;
}

/* Validation rows go back into training, unless the pipeline has a use of its own for them. */
static json_t *final_pipeline(arena *memory, const plan *written, int split) {
    plan *final = flow_copy(memory, written);
    if (split >= 0 && is_split(written, split) &&
        !written->stages[split].outline.used[output_named(written, split, "validation").port])
        json_object_set_new(final->stages[split].options, "validation", json_real(0));
    return plan_with_replicas(final, plan_to_json(memory, final));
}

static json_t *terms_of(const division *self) {
    const plan *written = self->written;
    const bool *needed = plan_upstream(self->memory, written, self->judge);
    bool *marks = NEW(self->memory, bool, written->stage_count);
    for (int i = 0; i < written->edge_count; i++)
        if (self->truth[i])
            plan_mark_upstream(written, written->edges[i].from_stage, marks);
    for (int i = 0; i < written->stage_count; i++)
        if (needed[i] && same(filter_at(written, i)->name, "clean.candidates"))
            plan_mark_upstream(written, i, marks);
    marks[self->judge] = true;
    json_t *stages = json_object_get(plan_part_to_json(self->memory, written, marks), "stages");

    const bool *divided = plan_upstream(self->memory, self->trial, self->held_out.stage);
    json_object_update_missing(
        stages, json_object_get(plan_part_to_json(self->memory, self->trial, divided), "stages"));
    return stages;
}

status validation_arrange(arena *memory, const plan *written, int judge, double share,
                          arrangement *result) {
    division self = {.memory = memory,
                     .written = written,
                     .trial = flow_copy(memory, written),
                     .judge = judge,
                     .truth = NEW(memory, bool, written->edge_count + 1),
                     .undivided = NEW(memory, bool, written->edge_count + 1)};
    int truth = port_position(filter_at(written, judge)->inputs, "truth");
    if (truth < 0 || !written->stages[judge].outline.sources[truth])
        return refuse("'%s' has no input `truth`, so which rows are the test rows is unknown",
                      name_at(written, judge));
    flow_mark_to_input(written, judge, truth, self.truth);

    int split = find_split(&self);
    if (split >= 0 && is_windows(written, split))
        TRY(use_windows(&self, split, share, &result->words));
    else if (split >= 0)
        TRY(use_split(&self, split, share, &result->words));
    else
        TRY(division_carve(&self, isnan(share) ? USUAL_VALIDATION_SHARE : share, &result->words));
    TRY(division_check(&self));
    flow_drop_doubles(self.trial);

    result->trial = plan_needed_by(memory, self.trial, judge);
    result->final = final_pipeline(memory, written, split);
    result->terms = terms_of(&self);
    return OK;
}
