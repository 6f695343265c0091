/* What the planner knows of programs that are filters. Starting one can take seconds, so its
 * description is cached as a result is: for as long as all that it used is unchanged. */
#pragma once

#include "pipes/filter.h"

/* For --no-cache; call it before planning. */
void programs_ignore_cache(bool ignored);
/* The filter lasts as long as the process. */
status program_describe(const char *path, const filter **described);
/* Saves, in the cache's `folder`, the descriptions that were not taken from it. A live
 * filter's is not kept, as its defaults may come from the clock. */
void programs_keep(const char *folder, const char *draft_folder);
