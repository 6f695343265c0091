/* A running stage, which host.c drives. stage.c and stage_basics.c answer its filter. */
#pragma once

#include "pipes/files.h"
#include "pipes/glimpse.h"
#include "pipes/lead.h"
#include "pipes/outlet.h"
#include "pipes/replica.h"

struct stage {
    const filter *filter;
    void *settings;
    json_t *options;
    uint64_t seed;
    arena *lasting;
    arena *memory;
    void *state;
    round_label round;
    pending_file **files;
    int file_count;

    /* The rest is the host's, and stays empty in a filter outside Sluice. */
    const stage_orders *orders;
    inlet *inlets[MOST_PORTS]; /* NULL where nothing is connected */
    outlet *outlets[MOST_PORTS];
    lead *lead; /* in a stage with replicas, each process has one of these two */
    replica *replica;
    glimpse *glimpse;
    bool makes_rounds;
    double busy_since; /* when the first input came */
};

void stage_enter_round(stage *self, round_label label);
status stage_close_round(stage *self);
/* Gives the files of stage_create their names. */
status stage_commit_files(stage *self);
