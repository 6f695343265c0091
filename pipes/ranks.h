/* A stage as a group of MPI ranks, which all run its filter on the same input. Only the lead has
 * edges, files and reports. team.h has what the filter needs to divide its work. */
#pragma once

#include "pipes/filter.h"
#include "pipes/team.h"

/* For a descriptor's `takes_ranks`. */
bool ranks_always(const outline *planned);
/* Refuses, with the reason, a stage that has no use for ranks. */
status ranks_check(const outline *planned);

/* Runs `work` in this process as one of `count` ranks, which an engine has started together. If it
 * fails on any of them, it is cut short on all, and the lead returns that failure; the others then
 * return OK, so that it is told once. Call it once in a process. */
status ranks_run(int count, status (*work)(void *context), void *context);
