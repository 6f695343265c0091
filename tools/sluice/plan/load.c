/* From a file or JSON to a plan, step by step. */

#include "tools/sluice/plan/load.h"

#include "tools/sluice/plan/planner.h"
#include "tools/sluice/plan/query.h"
#include "tools/sluice/plan/replicas.h"

/* Gives the text of a top-level key, or leaves `*text` if the key is absent. */
static status settle_text(planner *self, node *value, const char *key, const char **text) {
    if (!value)
        return OK;
    TRY(params_expand(&self->params, value, &value));
    TRY(node_require(value, NODE_TEXT, key));
    *text = text_from(self->memory, span_of(value->text));
    return OK;
}

/* A param that was overridden to no effect is likely a slip. */
static void note_idle_params(planner *self) {
    node *sweep = self->draft.sweep;
    if (sweep && params_expand(&self->params, sweep, &sweep) != OK)
        return; /* which params it uses cannot be told */
    const node *params = self->draft.params;
    for (int i = 0; i < params->count; i++) {
        const node *key = params->keys[i];
        if (!self->params.used[i] && key->origin.layer > 0)
            plan_note(self->memory, self->plan,
                      text_format(self->draft.memory, "%s: nothing uses the param '%s'",
                                  key->origin.place, key->text));
    }
}

/* Takes out of the draft each stage whose `when` is empty or false. */
static status omit_stages(planner *self) {
    draft *written = &self->draft;
    self->omitted.values = NEW(written->memory, const char *, written->stage_count + 1);
    int kept = 0;
    for (int i = 0; i < written->stage_count; i++) {
        const draft_stage each = written->stages[i];
        node *when = node_get(each.keys, "when");
        status outcome = when ? params_expand(&self->params, when, &when) : OK;
        if (outcome != OK && !self->sketch)
            return outcome;
        if (outcome == OK && when && when->text && (!*when->text || same(when->text, "false")))
            self->omitted.values[self->omitted.count++] = each.name->text;
        else
            written->stages[kept++] = each;
    }
    written->stage_count = kept;
    return kept > 0 ? OK : refuse_at(written->top, "`when` leaves the pipeline no stages");
}

static status settle_replicas(planner *self, const draft_stage *written) {
    arena *scratch = self->draft.memory;
    node *value = node_get(written->keys, replicas_option.name);
    json_t *count;
    if (!value)
        return OK;
    TRY(params_expand(&self->params, value, &value));
    if (option_check(scratch, &replicas_option, node_to_json(scratch, value), &count) != OK)
        return refuse_at(value, "%s: %s", replicas_option.name, error_message());
    TRY_NODE(plan_set_replicas(self->memory, self->plan,
                               plan_position(self->plan, written->name->text),
                               (int)json_integer_value(count)),
             value);
    return OK;
}

static status finish_plan(planner *self, plan **result) {
    draft *written = &self->draft;
    self->params = (expander){.memory = written->memory, .params = written->params};
    TRY(omit_stages(self));
    self->claims = claims_new(written->memory, written->took_standard_input);
    self->sources = NEW(written->memory, node *, written->stage_count);
    self->plan = NEW(self->memory, plan, 1);
    *self->plan = (plan){
        .name = text_from(self->memory, span_of(written->default_name)),
        .stages = NEW(self->memory, planned_stage, written->stage_count),
        .stage_count = written->stage_count,
    };
    for (int i = 0; i < written->files.count; i++)
        PUSH(self->memory, self->plan->files.values, self->plan->files.count) =
            text_from(self->memory, span_of(written->files.values[i]));
    for (int i = 0; i < self->omitted.count; i++)
        PUSH(self->memory, self->plan->omitted.values, self->plan->omitted.count) =
            text_from(self->memory, span_of(self->omitted.values[i]));
    TRY(settle_text(self, written->name, "'name'", &self->plan->name));
    TRY(settle_text(self, written->description, "'description'", &self->plan->description));
    for (int i = 0; i < written->stage_count; i++)
        TRY(planner_settle_stage(self, i));
    TRY(planner_wire(self));
    for (int i = 0; i < written->stage_count && !self->sketch; i++)
        TRY(settle_replicas(self, &written->stages[i]));
    if (!self->sketch) /* which passes over options, and so over their params */
        note_idle_params(self);
    planner_note_overlap(self);
    *result = self->plan;
    return OK;
}

/* The file's name without its folder and extension. */
static const char *name_from_path(arena *memory, const char *path) {
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    span stem = {name, dot ? (size_t)(dot - name) : strlen(name)};
    bool usable = stem.length && !path_is_descriptor(path) && span_is_utf8(span_of(name));
    return usable ? text_from(memory, stem) : "pipeline";
}

static status finish_draft(draft *self, text_list sets, const char *default_name) {
    if (self->stage_count == 0)
        return refuse_at(self->top, "the pipeline has no stages");
    self->default_name = default_name;
    return draft_add_sets(self, sets);
}

status draft_load(arena *memory, const char *path, text_list sets, draft *result) {
    TRY(draft_start(memory, result));
    TRY(draft_add_file(result, path));
    return finish_draft(result, sets, name_from_path(memory, path));
}

status draft_from_json(arena *memory, json_t *pipeline, text_list sets, draft *result) {
    TRY(draft_start(memory, result));
    TRY(draft_add_json(result, pipeline));
    return finish_draft(result, sets, "pipeline");
}

status plan_from_draft(arena *memory, const draft *written, const node *changes, plan **result) {
    SCRATCH(scratch);
    planner self = {.memory = memory, .draft = draft_copy(scratch, written)};
    if (changes)
        TRY(draft_add_changes(&self.draft, changes));
    return finish_plan(&self, result);
}

static status plan_file(planner *self, const char *path, text_list sets, plan **result) {
    SCRATCH(scratch);
    TRY(draft_load(scratch, path, sets, &self->draft));
    return finish_plan(self, result);
}

status plan_load(arena *memory, const char *path, text_list sets, plan **result) {
    return plan_file(&(planner){.memory = memory}, path, sets, result);
}

status plan_sketch(arena *memory, const char *path, text_list sets, plan **result) {
    return plan_file(&(planner){.memory = memory, .sketch = true}, path, sets, result);
}

status plan_from_json(arena *memory, json_t *pipeline, text_list sets, plan **result) {
    SCRATCH(scratch);
    planner self = {.memory = memory};
    TRY(draft_from_json(scratch, pipeline, sets, &self.draft));
    return finish_plan(&self, result);
}

void plan_note(arena *memory, plan *self, const char *note) {
    PUSH(memory, self->notes.values, self->notes.count) = text_from(memory, span_of(note));
}

void plan_print_notes(const plan *self) {
    for (int i = 0; i < self->notes.count; i++)
        fprintf(stderr, "note: %s\n", self->notes.values[i]);
}
