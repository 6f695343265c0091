/* Threads that take up jobs in the order given. */
#pragma once

#include "pipes/arena.h"

typedef struct queue queue;

/* `room` jobs may wait. The threads end with the arena, once no job is left. */
status queue_start(arena *memory, void (*work)(void *job), int threads, int room, queue **started);
/* Holds a place for one job, unless too many wait already. */
bool queue_reserve(queue *self);
void queue_add(queue *self, void *job);
