/* A pipeline as its layers leave it: each base, the file itself, and then every --set.
 *
 * Values still hold their ${param}, and no filter has been looked up. */
#pragma once

#include "tools/sluice/plan/node.h"

enum { LARGEST_FILE = 1 << 20, MOST_BASES = 16, MOST_STAGES = 256, LONGEST_NAME = 64 };

/* --set STAGE.OPTION.KEY=VALUE. It waits until the option's params have been expanded. */
typedef struct {
    node *option, *key, *value;
} entry_change;

typedef struct {
    node *name;
    node *keys; /* a map of `filter`, `from` and the options */
    entry_change *changes;
    int change_count;

    const char *filter_name; /* as the layers so far have it, or NULL */
    const char *old_filter;  /* the one it replaced, or NULL */
    int filter_layer;        /* where that happened: earlier options belong to `old_filter` */
} draft_stage;

typedef struct {
    arena *memory;
    const char *current_folder;
    int layers;
    text_list files;          /* that layers were read from */
    bool took_standard_input; /* a layer was read from it */
    const node *top;          /* the last file's whole text */
    const char *default_name; /* for a pipeline that gives none */
    node *name;               /* may be NULL, as may `description` and `sweep` */
    node *description;
    node *sweep;
    node *params;
    draft_stage *stages;
    int stage_count;
} draft;

status draft_start(arena *memory, draft *self);
/* Each adds layers: a pipeline on top of its bases, or a command line's "NAME=VALUE"s. */
status draft_add_file(draft *self, const char *path);
status draft_add_json(draft *self, json_t *pipeline);
status draft_add_sets(draft *self, text_list sets);
/* One more layer: a map from names as --set takes them to values, which hold no ${param}. */
status draft_add_changes(draft *self, const node *changes);
/* A copy to which layers can be added. `self` must outlast it. */
draft draft_copy(arena *memory, const draft *self);

/* Notes which filters the layer changed. */
void draft_end_layer(draft *self);
/* Refuses an unknown name, with a suggestion. */
status draft_find_stage(const draft *self, const char *name, int *position);

/* Whether the text of a pipeline that a program built may hold ${param}. */
static inline bool pipeline_has_params(json_t *pipeline) {
    return json_object_get(pipeline, "params") || json_object_get(pipeline, "extends");
}
