/* Validation rows for a pipeline whose test rows come by a way of their own, such as a file. */
#include "filters/registry.h"
#include "tools/sluice/plan/query.h"
#include "tools/sluice/sweep/division.h"

/* Whether an edge of `own` leaves an output that `other` does not use. */
static bool is_apart(const plan *self, const bool *own, const bool *other, int edge) {
    return own[edge] && !flow_includes(self, other, edge_source(&self->edges[edge]));
}

static bool is_first_apart(const plan *self, const bool *own, const bool *other, int edge) {
    SCRATCH(scratch);
    bool *before = NEW(scratch, bool, self->edge_count);
    flow_mark_to_output(self, edge_source(&self->edges[edge]), before);
    for (int i = 0; i < self->edge_count; i++)
        if (before[i] && is_apart(self, own, other, i))
            return false;
    return is_apart(self, own, other, edge);
}

/* Until clean.select has named the columns, the rows may not be interactions. */
static stage_output past_selection(const plan *self, const bool *own, stage_output start) {
    for (int i = 0; i < self->edge_count; i++) {
        int reader = self->edges[i].to_stage;
        if (own[i] && edge_leaves(&self->edges[i], start) &&
            same(filter_at(self, reader)->name, "clean.select"))
            return past_selection(self, own, (stage_output){reader, 0});
    }
    return start;
}

/* Where the rows of `own` first run apart from the others. Dividing them there, before any
 * cleaning, keeps the validation rows the same whatever the trials clean. */
static status find_start(const plan *self, const bool *own, const bool *other, const char *what,
                         stage_output *start) {
    int found = -1;
    for (int i = 0; i < self->edge_count; i++) {
        if (!is_first_apart(self, own, other, i))
            continue;
        if (found >= 0 && !edge_leaves(&self->edges[found], edge_source(&self->edges[i])))
            return refuse("the %s rows come from both '%s' and '%s'; to be divided for validation "
                          "they need one source",
                          what, name_at(self, self->edges[found].from_stage),
                          name_at(self, self->edges[i].from_stage));
        found = i;
    }
    if (found < 0)
        return refuse("the training and test rows are not kept apart; divide them with "
                      "clean.split");
    *start = past_selection(self, own, edge_source(&self->edges[found]));
    return OK;
}

/* Marks the edges that bring rows to the judged models, and says if one may repeat items. */
static status mark_training(const division *self, bool *marks, bool *repeats) {
    const plan *written = self->written;
    const bool *needed = plan_upstream(self->memory, written, self->judge);
    bool any = false;
    for (int i = 0; i < written->stage_count; i++) {
        if (!needed[i] || !stage_learns(written, i))
            continue;
        any = true;
        *repeats |= json_is_true(json_object_get(written->stages[i].options, "repeats"));
        flow_mark_to_input(written, i, 0, marks);
    }
    if (!any)
        return refuse("no model is trained for '%s', so there are no training rows to take "
                      "validation rows from",
                      name_at(written, self->judge));
    return OK;
}

static status add_split(division *self, double share, bool repeats, int *position) {
    plan *trial = self->trial;
    planned_stage split = {
        .outline.name = "validation",
        .replicas = 1,
        .options = json_keep(self->memory, json_pack("{sfsb}", "test", share, "repeats", repeats))};
    TRY(filter_find("clean.split", &split.outline.filter));
    while (plan_position(trial, split.outline.name) >= 0)
        split.outline.name = text_format(self->memory, "%s_", split.outline.name);
    *position = trial->stage_count;
    PUSH(self->memory, trial->stages, trial->stage_count) = split;
    return OK;
}

status division_carve(division *self, double share, const char **words) {
    plan *trial = self->trial;
    bool *training = NEW(self->memory, bool, trial->edge_count);
    bool repeats = false;
    stage_output train;
    stage_output test;
    TRY(mark_training(self, training, &repeats));
    TRY(find_start(trial, training, self->truth, "training", &train));
    TRY(find_start(trial, self->truth, training, "test", &test));
    if (is_split(trial, test.stage))
        return refuse("'%s' is not judged on the output `test` of '%s'; name a stage that is, and "
                      "the trials will read validation rows in its place",
                      name_at(trial, self->judge), name_at(trial, test.stage));
    if (train.stage == test.stage)
        return refuse("'%s' divides the rows in a way that a sweep cannot check; use clean.split",
                      name_at(trial, test.stage));

    int split;
    TRY(add_split(self, share, repeats, &split));
    flow_mark_to_output(trial, train, self->undivided);
    flow_mark_to_output(trial, test, self->undivided);
    self->held_out = output_named(trial, split, "test");
    flow_redirect(trial, train, output_named(trial, split, "train"));
    flow_redirect(trial, test, self->held_out);
    PUSH(self->memory, trial->edges, trial->edge_count) =
        (planned_edge){train.stage, train.port, split, 0};
    *words = text_format(self->memory,
                         "%g%% of each user's rows from '%s' (the last, if they have times)",
                         100 * share, name_at(trial, train.stage));
    return OK;
}
