/* One edge, read by every rank of a stage in step: the lead receives each frame and passes it on.
 */
#pragma once

#include "pipes/edge.h"
#include "pipes/team.h"

typedef struct relay relay;

/* `from` is NULL on all but the lead. */
relay *relay_new(arena *memory, team readers, edge *from);
/* As receiver_next. */
status relay_next(relay *self, const frame **result);
