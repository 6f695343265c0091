/* A tree in memory that several processes of one machine read: a lead fills it once, and its
 * replicas map it. What one of them changes in it, the others do not see. */
#pragma once

#include "pipes/inlet.h"

/* Not if this process's files are hidden from others, or limited in size. */
bool commons_possible(void);
/* Reads the round's tree from `source`. Others can open `path` for as long as `memory` lasts. */
status commons_fill(arena *memory, inlet *source, const char **path);
status commons_open(arena *memory, const char *path, parts **tree);
