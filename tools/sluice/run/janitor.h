/* A small process that cleans up after the runner, however that ends: even `kill -9`.
 *
 * When its pipe from the runner closes, it kills the process groups and removes the folders that
 * it was told about. It goes with its arena; of several, the latest must go first. */
#pragma once

#include "pipes/arena.h"

#include <sys/types.h>

typedef struct janitor janitor;

/* A child that leads a group of processes, or is about to. */
typedef struct {
    pid_t id;
    bool gently;  /* it gets SIGTERM, and a few seconds, before it is killed */
    double asked; /* when */
} group;

void group_ask_to_end(group *self);
/* Asks, unless that is done, and then leaves nothing of the group alive. */
void group_end(group *self);

status janitor_start(arena *memory, janitor **result);
/* In a child of fork: the janitors so far go on serving the parent alone. */
void janitor_leave_to_parent(void);
#define HIDDEN_PREFIX ".sluice-"
/* Makes a private folder with a hidden, unique name inside `parent`. */
status janitor_make_folder(janitor *self, const char *parent, const char **path);
void janitor_watch(janitor *self, group watched);
void janitor_forget(janitor *self, group watched);
