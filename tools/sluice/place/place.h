/* Where the stages of a plan run, and in how many processes. */
#pragma once

#include "tools/sluice/plan.h"

typedef struct placement placement;

typedef enum { START_HERE, START_BY_ENGINE, START_BY_HAND } stage_start;

typedef struct {
    stage_start start;
    int64_t threads; /* below 1: one for each processor of its lead's host */
    int members;     /* at least 1 */
    bool ranked;     /* the members are MPI ranks, not replicas; an engine starts them */
    /* The words before "/path/to/sluice join TICKET STAGE" that start it for each member. */
    text_list launcher;
    text_list environment; /* NAME=VALUE, for the stage's processes */
    const char *host;      /* where to start it by hand, for the instructions; may be NULL */
} stage_place;

typedef struct {
    stage_place *stages; /* [stage_count] */
    /* At which other hosts reach the runner; NULL for its host name. If it is a number, the runner
     * listens there only. */
    const char *address;
    double patience;      /* seconds of silence that are a fault */
    double join_patience; /* seconds to wait for all members to join */
} layout;

/* Several replicas have a lead besides, which deals the work and merges the results. */
static inline int place_members(int replicas) {
    return replicas > 1 ? replicas + 1 : 1;
}

/* `self` may be NULL: all run here. `threads` is --threads, or below 1. */
status place_plan(arena *memory, const placement *self, const plan *planned, int64_t threads,
                  layout *result);
/* In `sluice join`: this process's number among those that its engine started. */
int place_member_number(void);
