/* What a joining member must find on its host, and its search for that.
 *
 * A folder is shared if the member sees there a hidden folder that the runner has just made. An
 * input is the runner's if `stat` says the same of both, or else if their checksums agree. */
#pragma once

#include "pipes/option.h"

/* Enters the run's folder and environment, and adds to `findings` the checksums that the runner
 * could not take. */
status demands_meet(arena *memory, json_t *demands, json_t *findings);
/* Whether the inputs are still as demands_meet found them. */
bool demands_inputs_unchanged(json_t *demands);
