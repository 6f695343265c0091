/* A pipeline that has been read and checked: all that is known before any process starts. */
#pragma once

#include "pipes/filter.h"

typedef struct {
    outline outline;
    json_t *options; /* typed, defaults included; paths to read are absolute */
    int replicas;    /* the processes that share its work: 1 or more */
} planned_stage;

typedef struct {
    int from_stage, from_port;
    int to_stage, to_port;
} planned_edge;

typedef struct {
    const char *name;        /* any text; the file's name unless the pipeline gives one */
    const char *description; /* may be NULL */
    planned_stage *stages;   /* each after its sources, and otherwise in the order written */
    int stage_count;
    planned_edge *edges; /* those into one port stand in the order written */
    int edge_count;
    text_list files;   /* that it was read from: the pipeline and its bases */
    text_list omitted; /* the names of stages that were written, and that it leaves out */
    text_list notes;   /* what the user should hear, such as which options were dropped */
} plan;

/* Reads a pipeline file with its bases, applies each "NAME=VALUE" of `sets`, and checks it. */
status plan_load(arena *memory, const char *path, text_list sets, plan **result);
/* For drawing a pipeline without its data: files may be missing, and so may params that only
 * options use. Its stages have no options or settings. */
status plan_sketch(arena *memory, const char *path, text_list sets, plan **result);
/* As plan_load, for a pipeline that a program built. Paths are relative to the current folder.
 * Unless it has `params` or `extends` its text is literal, so users' text needs no escaping. */
status plan_from_json(arena *memory, json_t *pipeline, text_list sets, plan **result);
/* Call before planning. The files that these stages read are on another host, so they are not
 * looked for here. The list must last. */
void plan_expect_elsewhere(text_list stage_names);
/* Gives a stage replicas, or refuses with the reason. It gets no more than it can use, and a note
 * then says so. `memory` is the plan's. */
enum { MOST_REPLICAS = 64 };
status plan_set_replicas(arena *memory, plan *self, int position, int count);
void plan_note(arena *memory, plan *self, const char *note);
/* One line each, on standard error. */
void plan_print_notes(const plan *self);

/* The paths that a stage's options of this kind name; KIND_INPUT takes in KIND_INPUTS. */
text_list planned_paths(arena *memory, const planned_stage *self, option_kind kind);

/* Finds "stage" or "stage.port". Refuses an unknown one, with a suggestion. */
status plan_find_output(const plan *self, const char *source, int *position, int *output);
/* Leaves only the stage at `*last` and those it needs, and updates `*last`. Refuses if the stage
 * cannot give that output. */
status plan_keep_upstream(plan *self, int *last, int output);

/* The --set flag, for a command whose settings have `text_list set`. */
#define OPTION_SET(type)                                                                           \
    OPTION_LIST(type, set,                                                                         \
                .help = "change the pipeline: PARAM=VALUE, STAGE.OPTION=VALUE or "                 \
                        "STAGE.OPTION.KEY=VALUE; may be repeated")

/* The resolved pipeline, with no params or bases left, as plan_from_json accepts it. It says what
 * decides the results, and so leaves out `replicas`. */
json_t *plan_to_json(arena *memory, const plan *self);
/* Adds them to such a pipeline, or to a part of it, and gives that. */
json_t *plan_with_replicas(const plan *self, json_t *pipeline);
/* Prints a pipeline as YAML that reads back the same. */
status pipeline_print(json_t *pipeline, FILE *file);
