/* What both ends of the control socket share. docs/wire.md has their conversation. */
#pragma once

#include "pipes/curve.h"
#include "tools/sluice/run/process.h"

/* A message is one of these marks, or one of `news`, and then text: JSON, but for printed lines. */
enum {
    SAY_JOIN = 'j',    /* who the joiner is */
    SAY_CHECK = 'c',   /* what it must be able to reach, and how many ports to listen at */
    SAY_READY = 'r',   /* its ports, and what it found */
    SAY_USES = 'u',    /* what its program used for a cached result; back, what has changed */
    SAY_START = 's',   /* the stage's orders */
    SAY_CHANGED = 'm', /* a file that the stage reads was modified meanwhile */
    SAY_TROUBLE = 't', /* the joiner cannot go on */
    SAY_BEAT = 'b',    /* fails at once if the joiner has gone */
    SAY_GOODBYE = 'g', /* its exit status, and why */
};

typedef struct {
    span route;      /* at the runner: which connection it came on */
    const char *key; /* and that connection's public key */
    char mark;
    const char *text;
    json_t *fields; /* NULL for news */
} message;

/* A ROUTER or DEALER that goes with the arena. It hangs up on a peer that is silent for `patience`
 * seconds; ZeroMQ's own thread does the beating, so a peer that is only busy is not silent. */
status channel_open(arena *memory, void *context, int type, double patience, void **socket);
/* A joiner gives an empty route. False if the peer has gone. */
bool channel_send(void *socket, span route, char mark, const char *text);
/* Likewise, and takes over the reference. */
bool channel_say(void *socket, span route, char mark, json_t *fields);
/* The present error, for SAY_TROUBLE and SAY_GOODBYE; and back. */
json_t *channel_pack_outcome(status outcome);
status channel_unpack_outcome(json_t *fields);
/* False if none is waiting. */
bool channel_receive(arena *memory, void *socket, bool routed, message *result);
/* Until the socket, which may be NULL, or a descriptor has something, or a tick has passed. */
enum { TICK_MS = 100 };
status channel_wait(void *socket, const int *descriptors, int count);

const char *this_host(arena *memory);
/* Whether an IPv4 address in figures leads back to the host that uses it. */
bool address_is_loopback(const char *address);
/* Listens at a free port of `address`, or of all this host's if that is a name. */
status listener_open(const char *address, int *descriptor, int *port_number);
