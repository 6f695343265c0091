/* Plans every trial before any runs, so that a slip costs no time. */
#include "tools/sluice/judge.h"
#include "tools/sluice/plan/query.h"
#include "tools/sluice/sweep/sweep.h"
#include "tools/sluice/sweep/validation.h"

typedef struct {
    sweep *sweep;
    const draft *written;
    json_t *terms; /* the first trial's */
} preparation;

/* Text becomes a number if that reads the same, so that 007 stays text. */
static json_t *typed(arena *memory, const node *value) {
    json_t *text = node_to_json(memory, value);
    if (value->kind != NODE_TEXT)
        return text;
    json_t *number = json_keep(memory, json_loads(value->text, JSON_DECODE_ANY, NULL));
    bool exact = json_is_number(number) && same(json_scalar_text(memory, number), value->text);
    return exact ? number : text;
}

static json_t *settings_of(arena *memory, const node *changes) {
    json_t *settings = json_keep(memory, json_object());
    for (int i = 0; i < changes->count; i++)
        json_object_set(settings, changes->keys[i]->text, typed(memory, changes->values[i]));
    return settings;
}

const char *trial_words(arena *memory, const trial *self) {
    const char *words = "";
    const char *name;
    json_t *value;
    json_object_foreach(self->settings, name, value) {
        words = text_format(memory, "%s%s%s=%s", words, *words ? " " : "", name,
                            setting_text(memory, value));
    }
    return *words ? words : "the pipeline as it is";
}

/* The STAGE of STAGE.OPTION; NULL for a param. */
static const char *stage_of(arena *memory, const char *name) {
    const char *dot = strchr(name, '.');
    return dot ? text_from(memory, (span){name, (size_t)(dot - name)}) : NULL;
}

static const node *place_of_stage(const preparation *self, const node *changes, const char *name) {
    SCRATCH(scratch);
    for (int i = 0; i < changes->count; i++) {
        const char *changed = stage_of(scratch, changes->keys[i]->text);
        if (changed && same(changed, name))
            return changes->keys[i];
    }
    return block_place(self->sweep->block, "space");
}

static status check_terms(preparation *self, const node *changes, json_t *terms) {
    if (!self->terms)
        self->terms = json_keep(self->sweep->memory, json_incref(terms));
    const char *name;
    json_t *keys;
    json_object_foreach(terms, name, keys) {
        if (!json_equal(keys, json_object_get(self->terms, name)))
            return refuse_at(place_of_stage(self, changes, name),
                             "the trials differ in the stage '%s', which decides what is held out "
                             "or how it is judged, so their scores could not be compared",
                             name);
    }
    return OK;
}

static status check_effect(const sweep *self, const node *changes, json_t *pipeline) {
    SCRATCH(scratch);
    for (int i = 0; i < changes->count; i++) {
        const char *changed = stage_of(scratch, changes->keys[i]->text);
        if (changed && !json_object_get(json_object_get(pipeline, "stages"), changed))
            return refuse_at(changes->keys[i],
                             "'%s' has no part in the validation score of '%s', so its options "
                             "cannot be chosen by it",
                             changed, self->stage);
    }
    return OK;
}

static status plan_trial(preparation *self, const node *changes, trial *result) {
    SCRATCH(scratch);
    sweep *all = self->sweep;
    const sweep_block *block = all->block;
    plan *planned;
    int judge;
    arrangement arranged;
    TRY(plan_from_draft(scratch, self->written, changes, &planned));
    for (int i = 0; i < planned->notes.count; i++)
        json_object_set_new(all->notes, planned->notes.values[i], json_true());
    TRY_NODE(judge_in_plan(planned, block->stage, &judge), block_place(block, "metric"));
    TRY_AT(validation_arrange(scratch, planned, judge, block->validation, &arranged),
           "%s: cannot keep the test rows out of the sweep", block->written->origin.place);
    if (!all->stage) {
        all->stage = text_from(all->memory, span_of(planned->stages[judge].outline.name));
        all->validation = text_from(all->memory, span_of(arranged.words));
    }
    TRY(check_terms(self, changes, arranged.terms));
    TRY(check_effect(all, changes, arranged.trial));
    TRY(plan_from_json(scratch, arranged.trial, (text_list){0}, &planned));
    result->settings = settings_of(all->memory, changes);
    result->pipeline = json_keep(all->memory, json_incref(arranged.trial));
    result->final = json_keep(all->memory, json_incref(arranged.final));
    return OK;
}

/* A filter that lacks the budget's option, as one without epochs does, competes as it is. */
static bool lacks_budget(const preparation *self, const node *point) {
    SCRATCH(scratch);
    const char *name = self->sweep->block->budget->option;
    const char *spender = stage_of(scratch, name);
    plan *planned;
    const option *found;
    if (!spender || plan_from_draft(scratch, self->written, point, &planned) != OK)
        return false;
    int position = plan_position(planned, spender);
    return position >= 0 && option_find(planned->stages[position].outline.filter->options,
                                        strchr(name, '.') + 1, &found) != OK;
}

static status plan_trials(preparation *self, const node *points, const node *budgets) {
    sweep *all = self->sweep;
    bool *spends = NEW(all->memory, bool, points->count);
    bool any_spends = false;
    for (int point = 0; budgets && point < points->count; point++)
        any_spends |= spends[point] = !lacks_budget(self, points->values[point]);
    for (int i = 0; i < all->rung_count * all->point_count; i++) {
        SCRATCH(scratch);
        trial *each = &all->trials[i];
        *each = (trial){.point = i % all->point_count, .rung = i / all->point_count};
        node *changes = node_copy(scratch, points->values[each->point]);
        /* If no filter has the option, planning with it says so. */
        if (budgets && (spends[each->point] || !any_spends))
            node_set(scratch, changes, all->block->budget_name, budgets->values[each->rung]);
        TRY(plan_trial(self, changes, each));
    }
    return OK;
}

static bool all_alike(const sweep *self) {
    for (int point = 1; point < self->point_count; point++)
        if (!json_equal(self->trials[point].pipeline, self->trials[0].pipeline))
            return false;
    return self->point_count > 1;
}

status sweep_prepare(arena *memory, const draft *written, uint64_t seed, sweep *result) {
    *result = (sweep){.memory = memory, .notes = json_keep(memory, json_object())};
    node *points;
    TRY(block_read(memory, written, &result->block));
    TRY(block_points(memory, result->block, seed, &points));
    const node *budgets = result->block->budget ? block_budgets(memory, result->block) : NULL;
    result->point_count = points->count;
    result->rung_count = budgets ? budgets->count : 1;
    result->trials = NEW(memory, trial, result->rung_count * result->point_count);
    TRY(plan_trials(&(preparation){.sweep = result, .written = written}, points, budgets));
    if (all_alike(result))
        return refuse_at(points, "nothing in this space changes the validation score of '%s'",
                         result->stage);
    return OK;
}
