/* The last layer of a draft: --set PARAM=V, STAGE.OPTION=V and STAGE.OPTION.KEY=V. */

#include "tools/sluice/plan/draft.h"

/* Cuts `*rest` at its first dot, and leaves it NULL when there is none. */
static node *next_name(arena *memory, char **rest, origin from) {
    return node_new(memory, NODE_TEXT, strsep(rest, "."), from);
}

static status set_param(draft *self, node *name, node *value) {
    int position = 0;
    const char *flag = name->origin.unparsed ? "--set " : "";
    const char *rest = name->origin.unparsed ? "=VALUE" : "";
    if (node_position(self->params, name->text) < 0 &&
        draft_find_stage(self, name->text, &position) == OK)
        return refuse_at(name, "'%s' is a stage, not a param; write %s%s.OPTION%s", name->text,
                         flag, name->text, rest);
    if (self->params->count == 0)
        return refuse_at(name, "the pipeline has no params; write %sSTAGE.OPTION%s", flag, rest);
    TRY(node_require_known(name, "param", node_keys(self->memory, self->params)));
    node_set(self->memory, self->params, name, value);
    return OK;
}

/* `rest` is PARAM, STAGE.OPTION or STAGE.OPTION.KEY, written at `from`. */
static status apply(draft *self, char *rest, origin from, node *value) {
    arena *memory = self->memory;
    node *name = next_name(memory, &rest, from);
    if (!rest)
        return set_param(self, name, value);

    int position = 0;
    TRY_NODE(draft_find_stage(self, name->text, &position), name);
    draft_stage *target = &self->stages[position];
    node *key = next_name(memory, &rest, from);
    if (rest)
        PUSH(memory, target->changes, target->change_count) =
            (entry_change){key, node_new(memory, NODE_TEXT, rest, from), value};
    else
        node_set(memory, target->keys, key, value);
    return OK;
}

static status apply_set(draft *self, const char *set) {
    arena *memory = self->memory;
    origin from = {
        .place = text_format(memory, "--set %s", set),
        .folder = self->current_folder,
        .layer = self->layers,
        .literal = true,
        .unparsed = true,
    };
    if (!span_is_utf8(span_of(set)))
        return refuse("%s: this is not UTF-8 text", from.place);
    char *text = text_from(memory, span_of(set));
    char *rest = strsep(&text, "=");
    if (!text)
        return refuse("%s: expected PARAM=VALUE or STAGE.OPTION=VALUE", from.place);
    return apply(self, rest, from, node_new(memory, NODE_TEXT, text, from));
}

status draft_add_sets(draft *self, text_list sets) {
    for (int i = 0; i < sets.count; i++)
        TRY(apply_set(self, sets.values[i]));
    draft_end_layer(self);
    return OK;
}

static node *in_this_layer(const draft *self, const node *value) {
    node *copy = node_copy(self->memory, value);
    copy->origin.layer = self->layers;
    copy->origin.literal = true;
    for (int i = 0; i < copy->count; i++)
        copy->values[i] = in_this_layer(self, copy->values[i]);
    return copy;
}

status draft_add_changes(draft *self, const node *changes) {
    for (int i = 0; i < changes->count; i++) {
        const node *name = in_this_layer(self, changes->keys[i]);
        TRY(apply(self, text_from(self->memory, span_of(name->text)), name->origin,
                  in_this_layer(self, changes->values[i])));
    }
    draft_end_layer(self);
    return OK;
}
