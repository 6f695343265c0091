/* Runs one filter, in this process, from its first round to its last. */
#pragma once

#include "pipes/checkpoint.h"
#include "pipes/filter.h"
#include "pipes/link.h"

typedef struct {
    const filter *filter;
    json_t *options;
    text_list inputs[MOST_PORTS]; /* each port's addresses; see edge.h */
    text_list outputs[MOST_PORTS];
    text_list senders[MOST_PORTS]; /* for an input that takes several: their stages' names */
    text_list names;               /* where to save item names for the report; see glimpse.h */
    int member, members; /* this process's number among those of its stage; 0 is the lead */
    bool ranked;         /* they are MPI ranks, and have no edges between them */
    /* Between replicas: the lead has an address for each of the others, and they one for it. */
    text_list to_members, from_members;
    checkpoint_places checkpoints;
    uint64_t seed;
    double patience;     /* see switchboard_new */
    const keyring *keys; /* for edges between machines; may be NULL */
} stage_orders;

/* Sends a "done" event, with each port's rows, once all that is left is to see its streams
 * arrive. */
status host_run(const stage_orders *orders);
