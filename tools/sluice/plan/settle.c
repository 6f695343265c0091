/* Settles one stage: finds its filter, and gives it checked options. */

#include "filters/external/external.h"
#include "filters/registry.h"
#include "filters/write/model.h"
#include "pipes/cut.h"
#include "pipes/sharing.h"
#include "tools/sluice/plan/planner.h"
#include "tools/sluice/plan/read.h"
#include "tools/sluice/programs.h"

/* The one place where a name becomes a filter. */
static status resolve_filter(planner *self, const draft_stage *written, const filter **found) {
    node *name = node_get(written->keys, "filter");
    if (!name)
        return refuse_at(written->name,
                         "the stage '%s' needs a 'filter'; 'sluice filters' lists "
                         "them",
                         written->name->text);
    TRY(params_expand(&self->params, name, &name));
    TRY(node_require(name, NODE_TEXT, "'filter'"));
    if (text_starts_with(name->text, "train..") || text_starts_with(name->text, "train./"))
        return refuse_at(name, "a program takes the place of the whole name: --set %s.filter=%s",
                         written->name->text, name->text + strlen("train."));
    if (external_is_path(name->text))
        TRY_NODE(program_describe(path_absolute(self->draft.memory, name), found), name);
    else
        TRY_NODE(filter_find(name->text, found), name);
    return OK;
}

/* Whether an option written for the stage's old filter also holds for the new one: it says what
 * the data means, or it is a param that was given along with the change. */
static bool outlives_filter(planner *self, const draft_stage *written, const filter *chosen,
                            int position) {
    const char *name = written->keys->keys[position]->text;
    const option *found = NULL;
    if (option_find(chosen->options, name, &found) != OK)
        return false;
    if (text_position(NAMES("feedback", "relevant_from", "repeats"), name) >= 0)
        return true;
    node *value = NULL;
    return params_expand(&self->params, written->keys->values[position], &value) == OK &&
           value->origin.layer >= written->filter_layer;
}

/* As from ingest.table to clean.keep, where nobody expects options to carry over. A program could
 * be of any family. */
static bool changes_family(const char *old_name, const char *new_name) {
    return !external_is_path(old_name) && !external_is_path(new_name) &&
           strncmp(old_name, new_name, strcspn(new_name, ".") + 1) != 0;
}

/* Gives `from` and the options that apply to the chosen filter, with their params expanded. */
static status gather_keys(planner *self, const draft_stage *written, const filter *chosen,
                          node **result) {
    arena *scratch = self->draft.memory;
    const node *keys = written->keys;
    const char **dropped = NEW(scratch, const char *, keys->count + 1);
    int dropped_count = 0;
    *result = node_new(scratch, NODE_MAP, NULL, keys->origin);
    for (int i = 0; i < keys->count; i++) {
        node *key = keys->keys[i];
        node *value = NULL;
        if (text_position(NAMES("filter", "when", "replicas"), key->text) >= 0)
            continue;
        if (key->origin.layer < written->filter_layer && !same(key->text, "from") &&
            !outlives_filter(self, written, chosen, i)) {
            dropped[dropped_count++] = key->text;
            continue;
        }
        status outcome = params_expand(&self->params, keys->values[i], &value);
        if (outcome == OK)
            node_set(scratch, *result, key, value);
        else if (!self->sketch || same(key->text, "from"))
            return outcome;
    }
    if (dropped_count && !changes_family(written->old_filter, chosen->name))
        plan_note(self->memory, self->plan,
                  text_format(scratch, "%s: changing the filter from %s to %s dropped: %s",
                              written->name->text, written->old_filter, chosen->name,
                              text_join(scratch, dropped, ", ")));
    return OK;
}

static status find_option(arena *scratch, const filter *chosen, const node *key,
                          const option **found) {
    if (option_find(chosen->options, key->text, found) == OK)
        return OK;
    const char **known = NULL;
    int count = 0;
    for (const option *each = chosen->options; each && each->name; each++)
        PUSH(scratch, known, count) = each->name;
    if (chosen->inputs)
        PUSH(scratch, known, count) = "from";
    if (filter_shares(chosen) != SHARE_NOTHING)
        PUSH(scratch, known, count) = "replicas";
    PUSH(scratch, known, count) = NULL;
    error_unknown("option", key->text, known);
    error_prefix("%s: %s", key->origin.place, chosen->name);
    return REFUSED;
}

/* Gives `from` as a map of input port to sources. */
static status spell_out_sources(arena *scratch, const filter *chosen, node **from) {
    if (!chosen->inputs)
        return refuse_at(*from, "%s has no inputs, so it takes no 'from'", chosen->name);
    TRY(node_read_as(scratch, NODE_MAP, from));
    if ((*from)->kind == NODE_MAP)
        return OK;
    node *first = node_new(scratch, NODE_TEXT, chosen->inputs[0].name, (*from)->origin);
    node *map = node_new(scratch, NODE_MAP, NULL, (*from)->origin);
    node_set(scratch, map, first, *from);
    *from = map;
    return OK;
}

static status change_entry(arena *scratch, const filter *chosen, entry_change change, node *keys) {
    const char *name = change.option->text;
    node *map = node_get(keys, name);
    if (!map)
        map = node_new(scratch, NODE_MAP, NULL, change.option->origin);
    if (same(name, "from")) {
        TRY(spell_out_sources(scratch, chosen, &map));
    } else {
        const option *found = NULL;
        TRY(find_option(scratch, chosen, change.option, &found));
        if (found->kind != KIND_MAP)
            return refuse_at(change.option, "'%s' is not a map, so it has no keys to set", name);
        TRY(node_read_as(scratch, NODE_MAP, &map));
        TRY(node_require(map, NODE_MAP, name));
    }
    node_set(scratch, map, change.key, change.value);
    node_set(scratch, keys, change.option, map);
    return OK;
}

/* Checks one option where it was written, and adds it to `given`. */
static status settle_option(planner *self, const filter *chosen, const node *key, node *value,
                            json_t *given) {
    arena *scratch = self->draft.memory;
    const option *found = NULL;
    TRY(find_option(scratch, chosen, key, &found));
    bool reads = found->kind == KIND_INPUT || found->kind == KIND_INPUTS;
    /* An empty path is how a param says "no file". */
    bool no_file = !found->required && value->text && !*value->text;
    if (value->kind == NODE_NULL ||
        ((reads || found->kind == KIND_FOLDER) && (no_file || self->sketch)))
        return OK;
    if (found->kind == KIND_MAP || option_takes_list(found))
        TRY(node_read_as(scratch, found->kind == KIND_MAP ? NODE_MAP : NODE_LIST, &value));
    if (reads && chosen->external && value->text && path_is_standard_input(value->text))
        return refuse_at(value, "%s: an external filter cannot read standard input", found->name);
    if (reads)
        TRY(paths_resolve_input(&self->claims, found, &value));
    if (found->kind == KIND_FOLDER && value->text)
        value = node_new(scratch, NODE_TEXT, path_absolute(scratch, value), value->origin);
    json_t *typed = NULL;
    if (option_check(self->memory, found, node_to_json(scratch, value), &typed) != OK) {
        bool bare_list = option_takes_list(found) && value->text && strchr(value->text, ',');
        return refuse_at(value, "%s: %s%s", found->name, error_message(),
                         bare_list ? "; write a list as [a, b]" : "");
    }
    json_object_set(given, found->name, typed);
    return OK;
}

static status claim_outputs(planner *self, const planned_stage *settled, const node *keys) {
    if (publishing_folder(&settled->outline))
        return paths_claim_output(&self->claims, publishing_folder(&settled->outline), keys);
    for (const option *each = settled->outline.filter->options; each && each->name; each++) {
        const char *path = json_string_value(json_object_get(settled->options, each->name));
        const node *written = node_get(keys, each->name);
        if (each->kind == KIND_OUTPUT && path)
            TRY(paths_claim_output(&self->claims, path, written ? written : keys));
    }
    return OK;
}

status planner_settle_stage(planner *self, int position) {
    arena *scratch = self->draft.memory;
    const draft_stage *written = &self->draft.stages[position];
    const filter *chosen = NULL;
    node *keys = NULL;
    TRY(resolve_filter(self, written, &chosen));
    TRY(gather_keys(self, written, chosen, &keys));
    claims_enter_stage(&self->claims, written->name->text);
    for (int i = 0; i < written->change_count; i++)
        TRY(change_entry(scratch, chosen, written->changes[i], keys));
    self->sources[position] = node_get(keys, "from");
    if (self->sources[position])
        TRY(spell_out_sources(scratch, chosen, &self->sources[position]));

    json_t *given = json_keep(self->memory, json_object());
    for (int i = 0; i < keys->count; i++)
        if (!same(keys->keys[i]->text, "from"))
            TRY(settle_option(self, chosen, keys->keys[i], keys->values[i], given));
    planned_stage *settled = &self->plan->stages[position];
    settled->outline.name = text_from(self->memory, span_of(written->name->text));
    settled->outline.filter = chosen;
    settled->replicas = 1;
    if (self->sketch)
        return OK;
    if (chosen->pin)
        TRY_AT(chosen->pin(given), "%s: stage '%s'", written->name->origin.place,
               written->name->text);
    void *settings = NULL;
    TRY_AT(options_read(self->memory, chosen->options, given, &settings, &settled->options),
           "%s: stage '%s'", written->name->origin.place, written->name->text);
    settled->outline.settings = settings;
    return claim_outputs(self, settled, keys);
}
