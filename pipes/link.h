/* The connection under an edge between machines: encrypted, watched, and never renewed.
 *
 * ZeroMQ drops what was in flight when it reconnects, so the first connection between the two
 * ends is the only one that counts. Any other, such as a stranger's, is of no interest. */
#pragma once

#include "pipes/curve.h"

#include <zmq.h>

/* What one end knows of the other. */
typedef struct {
    const char *address; /* as the edge is opened with it */
    curve_key peer;      /* its public key */
    int listener;        /* for a receiver, a descriptor that listens there already; or -1 */
    const char *name;    /* for messages: "stage 'fit' on node2" */
} edge_pass;

typedef struct {
    curve_pair own;
    edge_pass *passes; /* the other end of an address without one must hold `own` too */
    int count;
    double silence; /* a link that is quiet for this many seconds is cut */
    /* Unless NULL, it is called from another thread, with the error set, if a sender's link is
     * lost in mid-stream: the filter may be computing, and not look for an hour. */
    void (*give_up)(void);
} keyring;

typedef struct tcp_link tcp_link;

typedef struct {
    void *context;
    curve_gate *gate; /* NULL for a sender */
    const keyring *keys;
    double patience; /* see switchboard_new */
} link_terms;

/* Binds a ROUTER socket or connects a DEALER. Call link_close before that or `memory` goes. */
status link_open(arena *memory, link_terms terms, void *socket, const char *address,
                 tcp_link **result);
/* A receiver that has had the whole stream stays until the sender has heard so and hung up. */
void link_close(tcp_link *self, bool complete);

/* As zmq_msg_recv and zmq_send. Neither waits. */
status link_receive(tcp_link *self, zmq_msg_t *message);
status link_send(tcp_link *self, span bytes);
/* The sender has sent its last frame, so the receiver may hang up. */
void link_expect_end(tcp_link *self);
/* Whether this is a sender whose receiver has shaken hands. From then on link_check watches it. */
bool link_is_answered(const tcp_link *self);
/* Fails if the link is lost. Messages that came before may still wait. */
status link_check(const tcp_link *self);
/* Whether any link of this process has, so that the stage is not to blame. */
bool link_has_failed(void);
