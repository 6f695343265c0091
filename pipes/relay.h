/* One edge, read by every rank of a stage in step: the lead receives the frames and passes them
 * on. Within a round it reads ahead. */
#pragma once

#include "pipes/edge.h"
#include "pipes/team.h"

typedef struct relay relay;

/* `from` is NULL on all but the lead. */
relay *relay_new(arena *memory, team readers, edge *from);
/* As receiver_next. */
status relay_next(relay *self, const frame **result);
/* As receiver_rewind, on every rank. */
void relay_rewind(relay *self);
