/* How a run with a `serve` stage goes on. */
#pragma once

#include "tools/sluice/plan.h"

/* The plan's serve stage, or NULL. Refuses a plan with several. */
status serve_stage_of(const plan *planned, const planned_stage **found);
/* Turns this process into `sluice serve`, with the model that the stage left in the run's folder.
 * It returns only if that fails. */
status serve_after_run(arena *memory, const planned_stage *server, const char *folder);
