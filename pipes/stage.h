/* A running stage, as two files share it: host.c drives it, and stage.c answers its filter. */
#pragma once

#include "pipes/files.h"
#include "pipes/glimpse.h"
#include "pipes/lead.h"
#include "pipes/outlet.h"
#include "pipes/replica.h"

struct stage {
    const stage_orders *orders;
    const filter *filter;
    void *settings;
    json_t *options;
    arena *lasting;
    arena *memory;
    void *state;
    inlet *inlets[MOST_PORTS]; /* NULL where nothing is connected */
    outlet *outlets[MOST_PORTS];
    lead *lead; /* in a stage with replicas, each process has one of these two */
    replica *replica;
    glimpse *glimpse;
    round_label round;
    bool makes_rounds;
    pending_file **files;
    int file_count;
    double busy_since; /* when the first input came */
};

void stage_enter_round(stage *self, round_label label);
status stage_close_round(stage *self);
