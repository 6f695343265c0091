/* A joiner's end of the control socket. Its first connection is its only one. */
#pragma once

#include "tools/sluice/run/channel.h"

typedef struct {
    const char *runner; /* as the ticket names it */
    int port_number;
    curve_key own_key;
    curve_key runner_key;
    bool by_hand;
    const char *runner_address; /* in figures */
    const char *own_address;    /* on the way to the runner */
    double patience;
    double called;
    bool answered;
    void *socket;
    void *monitor; /* tells of a refusal or a lost connection */
} caller;

/* The first half of caller_open, which calls nobody. */
status caller_read_ticket(arena *memory, const char *ticket_path, caller *self);
status caller_open(arena *memory, const char *ticket_path, caller *self);
/* The runner's next word other than a beat. Its mark is 0 if a tick has passed without one, or
 * a descriptor has something to read. Fails once the runner is lost. */
status caller_listen(arena *memory, caller *self, const int *descriptors, int count, message *said);
