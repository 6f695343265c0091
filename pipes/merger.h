/* Turns what the replicas of a stage send into its outputs and reports, as one process would have
 * given them. Whoever calls decides the order. */
#pragma once

#include "pipes/filter.h"
#include "pipes/frame.h"

typedef struct merger merger;

merger *merger_new(stage *host, int replicas);
/* Passes on a frame from a replica, or gives its failure. A frame that holds neither, such as
 * `done`, is a mark. */
status merger_take(merger *self, int replica, const frame *in, bool *is_mark);
/* Call it after each round. */
void merger_clear(merger *self);
