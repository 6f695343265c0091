/* The two edges between the lead of a stage and one of its replicas. They carry all its ports.
 *
 * For each round the lead sends
 *     any `commons`, round, a `round` for each source of each input, `carried`..., dealt
 * and the replica answers with any of `carried`, `tree`, `event` and `round`, with a `piece` after
 * each piece or batch, and at last with `done`, `refused` or `failed`. A `sum` from every replica
 * is answered by one to each, and a `turn` by another once the earlier rounds are merged. After the
 * last round comes `finish`, which is answered as a round is.
 *
 * A `commons` holds the path of a tree that is not carried; see commons.h.
 *
 * Piece p is for replica p % count, unless the replicas begin each piece with a `want`. Then that
 * holds only for the first of each, and a `grant` answers with the number of its next. */
#pragma once

#include "pipes/outlet.h"

typedef struct {
    edge *in;
    outlet *outlet;
    framer *out;
} tether;

#define STOPPED_EARLY "a filter that is shared by batch must read its first input to the end"

/* What `done` holds. */
typedef struct {
    int64_t rows_read[MOST_PORTS];
    int64_t threads; /* they decide how a filter cuts its pieces */
} tether_receipt;

status tether_open(arena *memory, switchboard *board, const char *to, const char *from,
                   tether *self);

/* Sends a frame without fields. */
status tether_say(tether *self, const char *kind);
/* Sends bytes that belong to a port: with the kind `carried`, one frame of its stream. */
status tether_send(tether *self, const char *kind, int position, span bytes);
status tether_unpack(const frame *in, int *position, span *bytes);
/* The next frame, which must be of this kind. */
status tether_expect(tether *self, const char *kind, const frame **in);

/* Frames that came before their turn, on disk. Start it as `{.memory = ...}`. */
typedef struct {
    arena *memory;
    struct reel *frames;
    frame *current;
} backlog;

status backlog_add(backlog *self, span bytes);
/* The oldest frame, or NULL. It lasts until the next call. */
status backlog_take(backlog *self, const frame **oldest);
void backlog_clear(backlog *self);
