/* The files that a pipeline names. */
#pragma once

#include "tools/sluice/plan/node.h"

/* The real path of a folder. */
status folder_resolve(arena *memory, const char *folder, const char **absolute);
/* The absolute path that a value names. Links are not followed, so /dev/stdin keeps its meaning. */
const char *path_absolute(arena *memory, const node *value);
bool path_is_standard_input(const char *path);
/* Whether the path names one of this process's open files, as /dev/stdin and <(...) do. */
bool path_is_descriptor(const char *path);

/* What only one stage may use: each output, standard input and each pipe. */
typedef struct {
    arena *memory;
    json_t *readers; /* path: the place that named it */
    json_t *writers;
    bool elsewhere; /* the inputs of the stage in hand are on another host */
} claims;

claims claims_new(arena *memory, bool standard_input_taken);
/* The paths that follow are this stage's. */
void claims_enter_stage(claims *self, const char *name);
/* Replaces the value of an input option with absolute paths of files that can be read. */
status paths_resolve_input(claims *taken, const option *kind, node **value);
status paths_claim_output(claims *taken, const char *path, const node *culprit);
