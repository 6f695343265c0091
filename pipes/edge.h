/* The two ends of an edge, which delivers every frame, in order, or fails.
 *
 * An address is ZeroMQ's (ipc://..., tcp://...), which the receiver binds and the sender connects
 * to, or "file:PATH" for a saved stream. A sender's "spare:PATH" is a saved stream that is given
 * up, without failing, if it cannot be written.
 *
 * No graph of edges can deadlock. A process that waits for a frame takes in all its other inputs
 * meanwhile, spooling them to disk. So a sender waits only for a process that is computing or is
 * itself sending, and that chain ends at a stage with no outputs. */
#pragma once

#include "pipes/frame.h"
#include "pipes/link.h"

/* All the edges of one process. */
typedef struct switchboard switchboard;
typedef struct edge edge;

/* With `patience` above 0, an edge fails when its peer goes away or has not come within that many
 * seconds. With 0, whoever started the stages watches them. */
switchboard *switchboard_new(arena *memory, double patience);
/* For edges that are waited for apart from the others. Let this switchboard's arena go first. */
switchboard *switchboard_beside(arena *memory, switchboard *other);
/* From now on its senders, too, take in all its inputs while they wait. Then edges may run both
 * ways between two processes. */
void switchboard_spool_while_sending(switchboard *self);
/* A tcp:// edge is always encrypted, so it is refused without these. `keys` may be NULL. */
void switchboard_use_keys(switchboard *self, const keyring *keys);

status sender_open(switchboard *board, const char *address, edge **result);
/* Waits while too many bytes are unacknowledged. */
status sender_send(edge *self, span bytes);
/* Lets four times as many be, from now on. */
void sender_widen(edge *self);
/* After the end frame: commits a file. */
status sender_end(edge *self);
/* Then waits until the receiver has it all. */
status sender_wait(edge *self);

status receiver_open(switchboard *board, const char *address, edge **result);
/* The next frame after the greeting, up to `end`. It lasts until the next call. */
status receiver_next(edge *self, const frame **result);
/* Waits until one of the switchboard's receivers has a frame. */
status receiver_any(switchboard *board, edge **ready);
/* The stream type that the greeting named; "" before the first frame. */
const char *receiver_type(const edge *self);
/* Marks this place in the stream, so that receiver_rewind can come back to it. */
status receiver_mark(edge *self);
void receiver_rewind(edge *self);
