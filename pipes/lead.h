/* The process that stands for a stage with replicas. It runs no filter: it deals the stage's input
 * to the replicas, and merges what they send, in an order that never depends on timing.
 *
 * It cannot deadlock with them: whenever it waits for one replica, to send or to read, it spools
 * what the others send. To the stages around it, it is a stage that computes meanwhile. */
#pragma once

#include "pipes/glimpse.h"
#include "pipes/host.h"
#include "pipes/inlet.h"

typedef struct lead lead;

/* inlets: [MOST_PORTS], on `board` */
status lead_open(stage *host, const stage_orders *orders, switchboard *board, inlet *const *inlets,
                 glimpse *seen, lead **result);

/* For a stage that is shared by round, in place of inlets_next_round: the oldest round that is
 * dealt and not yet merged. */
status lead_next_round(lead *self, const round_label **label);
/* In place of the filter's `run` and `finish`. */
status lead_run(lead *self);
status lead_finish(lead *self);

/* The rows of an input that one process would have read. */
int64_t lead_rows_read(const lead *self, int input);
