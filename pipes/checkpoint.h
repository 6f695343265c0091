/* Where long work keeps its state, so that the same stage, run again, goes on from there. A
 * checkpoint is a saved stream of parts. For one thread, and for models too. */
#pragma once

#include "pipes/parts.h"

/* Any may be NULL. */
typedef struct {
    const char *prefix; /* of the files' names; it stands for all that decides the stage's result */
    const char *draft;  /* a file on the same disk to write first, in a folder that is cleaned up */
    const char *rescue; /* the file for what is worth keeping when the work fails */
    /* Where rounds run side by side: returns once all the earlier ones have ended well. */
    status (*await_turn)(void *waiter);
    void *waiter;
} checkpoint_places;

#define CHECKPOINT_SUFFIX ".checkpoint"

/* The host calls this as each round begins. */
void checkpoint_enter_round(checkpoint_places given, const char *key);
const char *checkpoint_round(void);
/* NULL if there is none. Only the first round that fails gets it, so this may wait for others. */
const char *checkpoint_rescue_path(void);

typedef struct {
    const char *path; /* NULL if the stage keeps no checkpoints */
    double interval;  /* seconds */
    double last;      /* when it was begun or saved */
} checkpoint;

/* For the round's next piece of long work. */
checkpoint checkpoint_next(arena *memory);
/* Whether this share of the interval has passed. That is ten seconds, or more if saving would take
 * over a fiftieth of the time; or SLUICE_CHECKPOINT_SECONDS. */
bool checkpoint_due(const checkpoint *self, double share);
/* Replaces the file whole. If it cannot, it says so, and no more are due. */
void checkpoint_save(checkpoint *self, const parts *tree);

/* Fails on a number that is not finite. */
status checkpoint_write(const char *path, const parts *tree);
/* Refuses a file that is damaged. */
status checkpoint_read(arena *memory, const char *path, parts **tree);
