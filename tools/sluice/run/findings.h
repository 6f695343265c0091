/* A joining member's search of its host for what the runner demands.
 *
 * A folder is shared if the member sees there a hidden folder that the runner has just made. An
 * input is the runner's if `stat` says the same of both, or else if their checksums agree. */
#pragma once

#include "pipes/option.h"

/* Enters the run's folder and environment, and adds to `findings` the checksums that the runner
 * could not take. */
status findings_gather(arena *memory, json_t *demands, json_t *findings);
/* Whether the inputs are still as findings_gather found them. */
bool findings_still_hold(json_t *demands);
