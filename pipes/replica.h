/* A process that runs its stage's filter on a share of the work. Its input comes from the lead, and
 * all that it emits and reports goes there. The functions stand in for those of the same name in
 * filter.h, sharing.h and inlet.h. */
#pragma once

#include "pipes/host.h"
#include "pipes/inlet.h"

typedef struct replica replica;

/* Fills `inlets` [MOST_PORTS] for the inputs that are connected. */
status replica_open(arena *memory, switchboard *board, const stage_orders *orders, inlet **inlets,
                    replica **result);

/* Gives NULL when the lead says to finish. */
status replica_next_round(replica *self, arena *memory, const round_label **label);
/* Tells the lead how a round, or the finish, went. A failure is the lead's to report, in its turn,
 * so then this waits to be stopped. */
status replica_conclude(replica *self, status outcome);
status replica_end(replica *self);

status replica_next(replica *self, int input, table **batch);
status replica_read_parts(replica *self, arena *memory, int input, parts **tree);
status replica_emit(replica *self, int output, const table *rows);
status replica_emit_parts(replica *self, int output, const parts *tree);
status replica_begin_round(replica *self, const round_label *label);
/* For checkpoint_places. */
status replica_await_turn(void *waiter);

bool replica_claim(replica *self);
bool replica_claim_if_free(replica *self);
bool replica_owns(const replica *self, int64_t piece);
/* Adds up the replicas' arrays, as unsigned words of 64 bits. */
status replica_add_up(replica *self, void *array, size_t bytes);
