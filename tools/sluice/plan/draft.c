#include "tools/sluice/plan/draft.h"

#include "filters/external/external.h"
#include "pipes/files.h"
#include "tools/sluice/plan/params.h"
#include "tools/sluice/plan/paths.h"
#include "tools/sluice/plan/read.h"
#include "tools/sluice/plan/ready.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

/* The files that wait for their bases, from the latest back to the one that the user named. */
typedef struct lineage {
    const struct lineage *child;
    const char *path;
    int depth;
} lineage;

status draft_start(arena *memory, draft *self) {
    *self = (draft){.memory = memory, .params = node_new(memory, NODE_MAP, NULL, (origin){0})};
    return folder_resolve(memory, ".", &self->current_folder);
}

draft draft_copy(arena *memory, const draft *self) {
    draft copy = *self;
    copy.memory = memory;
    copy.params = node_copy(memory, self->params);
    copy.stages = arena_copy(memory, self->stages, (size_t)self->stage_count * sizeof(draft_stage));
    for (draft_stage *each = copy.stages; each != copy.stages + copy.stage_count; each++) {
        each->keys = node_copy(memory, each->keys);
        if (each->changes)
            each->changes = arena_copy(memory, each->changes,
                                       (size_t)each->change_count * sizeof(entry_change));
    }
    return copy;
}

static int stage_position(const draft *self, const char *name) {
    for (int i = 0; i < self->stage_count; i++)
        if (same(self->stages[i].name->text, name))
            return i;
    return -1;
}

status draft_find_stage(const draft *self, const char *name, int *position) {
    *position = stage_position(self, name);
    if (*position >= 0)
        return OK;
    const char **names = NEW(self->memory, const char *, self->stage_count + 1);
    for (int i = 0; i < self->stage_count; i++)
        names[i] = self->stages[i].name->text;
    return refuse_unknown("stage", name, names);
}

static bool fits_a_name(utf8proc_int32_t letter) {
    const char *category = utf8proc_category_string(letter);
    return letter == '_' || letter == '-' || strchr("LM", category[0]) || same(category, "Nd");
}

static status check_name(const node *name, const char *what) {
    size_t length = strlen(name->text);
    if (length == 0 || length > LONGEST_NAME)
        return refuse_at(name, "a %s's name takes 1 to %d bytes", what, LONGEST_NAME);
    for (const utf8proc_uint8_t *rest = (const utf8proc_uint8_t *)name->text; *rest;) {
        utf8proc_int32_t letter = 0;
        utf8proc_ssize_t bytes = utf8proc_iterate(rest, -1, &letter);
        if (bytes < 0 || !fits_a_name(letter))
            return refuse_at(name, "'%s' cannot name a %s; use letters, digits, _ and -",
                             name->text, what);
        rest += bytes;
    }
    return OK;
}

static status merge_params(draft *self, const node *params) {
    TRY(node_require(params, NODE_MAP, "'params'"));
    for (int i = 0; i < params->count; i++) {
        TRY(check_name(params->keys[i], "param"));
        node_set(self->memory, self->params, params->keys[i], params->values[i]);
        if (self->params->count > MOST_KEYS)
            return refuse_at(params->keys[i], "a pipeline has at most %d params", MOST_KEYS);
    }
    return OK;
}

static status remove_stage(draft *self, const node *name) {
    int position = 0;
    TRY_NODE(draft_find_stage(self, name->text, &position), name);
    self->stage_count--;
    memmove(&self->stages[position], &self->stages[position + 1],
            (size_t)(self->stage_count - position) * sizeof(draft_stage));
    return OK;
}

static status add_stage(draft *self, node *name, const node *keys) {
    TRY(check_name(name, "stage"));
    if (self->stage_count == MOST_STAGES)
        return refuse_at(name, "a pipeline has at most %d stages", MOST_STAGES);
    int position = 0;
    if (self->layers > 0 && !node_get(keys, "filter"))
        TRY_AT(draft_find_stage(self, name->text, &position),
               "%s: a stage without 'filter' must be in the base", name->origin.place);
    PUSH(self->memory, self->stages, self->stage_count) =
        (draft_stage){.name = name, .keys = node_copy(self->memory, keys)};
    return OK;
}

static status merge_stage(draft *self, node *name, const node *keys) {
    if (keys->kind == NODE_NULL && self->layers > 0)
        return remove_stage(self, name);
    TRY(node_require(keys, NODE_MAP, text_format(self->memory, "the stage '%s'", name->text)));
    int position = stage_position(self, name->text);
    if (position < 0)
        return add_stage(self, name, keys);
    for (int i = 0; i < keys->count; i++)
        node_set(self->memory, self->stages[position].keys, keys->keys[i], keys->values[i]);
    return OK;
}

/* A program is the same filter however its path is spelled. */
static const char *filter_identity(arena *memory, const node *name) {
    if (!external_is_path(name->text))
        return name->text;
    const char *path = path_absolute(memory, name);
    char real[PATH_MAX];
    return realpath(path, real) ? text_from(memory, span_of(real)) : path;
}

void draft_end_layer(draft *self) {
    expander params = {.memory = self->memory, .params = self->params};
    for (draft_stage *each = self->stages; each != self->stages + self->stage_count; each++) {
        node *name = node_get(each->keys, "filter");
        /* A later layer may supply what the name lacks; if none does, planning says so. */
        if (!name || params_expand(&params, name, &name) != OK || name->kind != NODE_TEXT)
            continue;
        const char *identity = filter_identity(self->memory, name);
        if (each->filter_name && !same(each->filter_name, identity)) {
            each->old_filter = each->filter_name;
            each->filter_layer = self->layers;
        }
        each->filter_name = identity;
    }
    self->layers++;
}

static void set_layer(node *value, int layer) {
    value->origin.layer = layer;
    for (int i = 0; i < value->count; i++) {
        set_layer(value->values[i], layer);
        if (value->kind == NODE_MAP)
            set_layer(value->keys[i], layer);
    }
}

static status merge_pipeline(draft *self, node *top) {
    set_layer(top, self->layers);
    self->top = top;
    self->name = node_get(top, "name");
    self->description = node_get(top, "description");
    if (node_position(top, "sweep") >= 0)
        self->sweep = node_get(top, "sweep");
    const node *params = node_get(top, "params");
    if (params)
        TRY(merge_params(self, params));
    const node *stages = node_get(top, "stages");
    if (stages)
        TRY(node_require(stages, NODE_MAP, "'stages'"));
    for (int i = 0; stages && i < stages->count; i++)
        TRY(merge_stage(self, stages->keys[i], stages->values[i]));
    draft_end_layer(self);
    return OK;
}

static status add_pipeline(draft *self, node *top, const lineage *file);

static status add_text(draft *self, span text, const lineage *file) {
    origin from = {.place = file->path, .folder = self->current_folder};
    PUSH(self->memory, self->files.values, self->files.count) = file->path;
    self->took_standard_input |= path_is_standard_input(file->path);
    if (!path_is_descriptor(file->path)) {
        const char *folder = dirname(text_from(self->memory, span_of(file->path)));
        TRY(folder_resolve(self->memory, folder, &from.folder));
    }
    node *top = NULL;
    TRY(node_read(self->memory, text, from, &top));
    return add_pipeline(self, top, file);
}

static status add_base(draft *self, const node *extends, const lineage *child) {
    TRY(node_require(extends, NODE_TEXT, "'extends'"));
    lineage base = {child, path_absolute(self->memory, extends), child->depth + 1};
    TRY_NODE(ready_stand_in(self->memory, extends->text, &base.path), extends);
    for (const lineage *each = child; each; each = each->child)
        if (same(each->path, base.path))
            return refuse_at(extends, "'extends' forms a cycle: %s extends itself", base.path);
    if (base.depth > MOST_BASES)
        return refuse_at(extends, "a pipeline has at most %d bases", MOST_BASES);
    span text;
    TRY_NODE(file_read(self->memory, base.path, LARGEST_FILE, &text), extends);
    return add_text(self, text, &base);
}

static status add_pipeline(draft *self, node *top, const lineage *file) {
    if (top->kind != NODE_MAP)
        return refuse_at(top, "%s; a pipeline is a YAML map with 'stages'",
                         top->kind == NODE_NULL ? "the file is empty" : "this is not a pipeline");
    for (int i = 0; i < top->count; i++)
        TRY(node_require_known(
            top->keys[i], "key",
            NAMES("name", "description", "extends", "params", "stages", "sweep")));
    const node *extends = node_get(top, "extends");
    if (extends)
        TRY(add_base(self, extends, file));
    return merge_pipeline(self, top);
}

static bool is_named_as_log(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && text_position(NAMES(".csv", ".tsv", ".jsonl", ".gz", ".zst"), ending) >= 0;
}

status draft_add_file(draft *self, const char *path) {
    span text;
    if (is_named_as_log(path))
        return refuse("%s is data, not a pipeline; 'sluice init' writes one for it, and "
                      "'sluice recommend' needs none",
                      path);
    TRY(ready_stand_in(self->memory, path, &path));
    TRY(file_read(self->memory, path, LARGEST_FILE, &text));
    return add_text(self, text, &(lineage){.path = path});
}

status draft_add_json(draft *self, json_t *pipeline) {
    const char *name = json_string_value(json_object_get(pipeline, "name"));
    origin from = {
        .place = name ? name : "pipeline",
        .folder = self->current_folder,
        .literal = !pipeline_has_params(pipeline),
    };
    return add_pipeline(self, node_from_json(self->memory, pipeline, from), &(lineage){.path = ""});
}
