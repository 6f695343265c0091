/* How the replicas of a stage divide its work, so that together they give the bytes of one process.
 *
 * Unless it is shared by round, every replica runs every round, and all must take the same path
 * through the filter. What they emit and report is taken from the first alone, except within a
 * batch or a piece, which only one of them works on. In a stage without replicas the functions
 * here cost nothing: every piece is its own. */
#pragma once

#include "pipes/filter.h"

typedef enum {
    SHARE_NOTHING,
    /* Each round goes to one replica. No round's result may depend on the rounds before it. */
    SHARE_ROUNDS,
    /* Each batch of the first input goes to one replica, after an empty one that goes to all. The
     * filter must read them to the end, and emit each one's rows before it asks for the next. */
    SHARE_BATCHES,
    /* The filter cuts its work into pieces, in a way that depends on its input alone. */
    SHARE_PIECES,
} share_kind;

typedef struct sharing {
    share_kind kind;
    const char *unit;    /* of the work, for the user: "round", "batch", "file", "user" */
    const char *why_not; /* with SHARE_NOTHING */
    /* Refuses settings that cannot be shared. May be NULL. */
    status (*check)(const void *settings);
    /* How many units there are, if the settings tell. May be NULL. */
    int (*units)(const void *settings);
    /* Whether the stage may send more rounds than it is sent. NULL if it never does. */
    bool (*makes_rounds)(const void *settings);
} sharing;

#define SHARED_BY_ROUND(...) (&(const sharing){SHARE_ROUNDS, "round", __VA_ARGS__})
#define SHARED_BY_BATCH(...) (&(const sharing){SHARE_BATCHES, "batch", __VA_ARGS__})
#define SHARED_BY(...) (&(const sharing){SHARE_PIECES, __VA_ARGS__})
#define NOT_SHARED(...) (&(const sharing){SHARE_NOTHING, NULL, __VA_ARGS__})

static inline share_kind filter_shares(const filter *self) {
    return self->sharing ? self->sharing->kind : SHARE_NOTHING;
}

/* For `makes_rounds`. */
static inline bool whatever_the_settings(const void *settings) {
    (void)settings;
    return true;
}

/* Begins the next piece, and says whether it is this replica's to do. The piece lasts until the
 * next claim, stage_add_up or the end of the round; its rows and reports come out in its turn. */
bool stage_claim(stage *self);
/* The same, but a faster replica gets more of the pieces. Each costs a question to the lead, so
 * they should take milliseconds. Between two sums, use only one of the two ways. */
bool stage_claim_if_free(stage *self);
/* For pieces that emit and report nothing, and whose results are gathered. Safe from any thread. */
bool stage_owns(const stage *self, int64_t piece);

#define OUT_OF_STEP "the replicas are out of step: each must give the same tallies, even of 0"

/* Gives every replica the sums of their `counts`. Call it outside a batch. */
status stage_add_up(stage *self, int64_t *counts, int64_t length);
/* Gives every replica all of an array that was zeroed, and that each has filled a part of. */
status stage_gather(stage *self, void *array, size_t bytes);
