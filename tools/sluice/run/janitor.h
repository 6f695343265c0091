/* A small process that cleans up after the runner, however that ends: even `kill -9`.
 *
 * When its pipe from the runner closes, it kills the process groups and removes the folders that
 * it was told about. It goes with its arena; of several, the latest must go first. */
#pragma once

#include "pipes/arena.h"

#include <sys/types.h>

typedef struct janitor janitor;

status janitor_start(arena *memory, janitor **result);
/* Makes a private folder with a hidden, unique name inside `parent`. */
status janitor_make_folder(janitor *self, const char *parent, const char **path);
void janitor_watch(janitor *self, pid_t group);
void janitor_forget(janitor *self, pid_t group);
