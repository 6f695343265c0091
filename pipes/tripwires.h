/* MPI would wait for ever on a cut link. So ranks on different hosts also hold edges that carry
 * nothing, and whose loss ends the stage as that of any edge does. */
#pragma once

#include "pipes/host.h"

typedef struct tripwires tripwires;

/* To and from the other members, if the stage has ranks. */
status tripwires_lay(arena *memory, const stage_orders *orders, tripwires **result);
/* Once MPI is finished with. */
status tripwires_lift(tripwires *self);
