#include "tools/sluice/run/caller.h"

#include "pipes/events.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <unistd.h>
#include <zmq.h>

#define ADDRESS_ADVICE "; the placement file's `address` tells other hosts where it is"

static const char *in_figures(arena *memory, const struct sockaddr_in *place) {
    return inet_ntop(AF_INET, &place->sin_addr, NEW(memory, char, INET_ADDRSTRLEN),
                     INET_ADDRSTRLEN);
}

static status knock(arena *memory, caller *self, const struct addrinfo *place) {
    struct sockaddr_in own = {0};
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval limit = {.tv_sec = (time_t)self->patience + 1};
    setsockopt(probe, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    bool reached = connect(probe, place->ai_addr, place->ai_addrlen) == 0 &&
                   getsockname(probe, (struct sockaddr *)&own, &(socklen_t){sizeof own}) == 0;
    if (!reached)
        error_set("%s%s", strerror(errno == EINPROGRESS ? ETIMEDOUT : errno),
                  errno != ECONNREFUSED ? ""
                  : self->by_hand       ? "; a ticket lasts only as long as its run"
                                        : ADDRESS_ADVICE);
    close(probe);
    self->runner_address = in_figures(memory, (const struct sockaddr_in *)place->ai_addr);
    self->own_address = in_figures(memory, &own);
    return reached ? OK : FAILED;
}

/* ZeroMQ would try for ever and not say why. A plain connection does, and shows by which of its
 * addresses this host is reached. */
static status find_way(arena *memory, caller *self) {
    struct addrinfo *places;
    int fault =
        getaddrinfo(self->runner, text_format(memory, "%d", self->port_number),
                    &(struct addrinfo){.ai_family = AF_INET, .ai_socktype = SOCK_STREAM}, &places);
    if (fault)
        return refuse("%s (Sluice needs IPv4)" ADDRESS_ADVICE, gai_strerror(fault));
    status outcome = FAILED;
    for (const struct addrinfo *each = places; each && outcome != OK; each = each->ai_next)
        outcome = knock(memory, self, each);
    freeaddrinfo(places);
    return outcome;
}

static status dial(arena *memory, caller *self) {
    static const char monitor_address[] = "inproc://monitor";
    void *context = curve_context(memory);
    curve_pair pair = curve_pair_of(self->own_key);
    TRY(channel_open(memory, context, ZMQ_PAIR, self->patience, &self->monitor));
    TRY(channel_open(memory, context, ZMQ_DEALER, self->patience, &self->socket));
    TRY(curve_dial(self->socket, &pair, self->runner_key));
    zmq_socket_monitor(self->socket, monitor_address, ZMQ_EVENT_DISCONNECTED);
    self->called = clock_seconds();
    if (zmq_connect(self->monitor, monitor_address) != 0 ||
        zmq_connect(self->socket, text_format(memory, "tcp://%s:%d", self->runner_address,
                                              self->port_number)) != 0)
        return fail("cannot call the runner: %s", zmq_strerror(errno));
    return OK;
}

status caller_read_ticket(arena *memory, const char *ticket_path, caller *self) {
    json_t *ticket;
    const char *own_key;
    const char *runner_key;
    int by_hand;
    TRY(secret_file_read(memory, ticket_path, &ticket));
    if (json_unpack(ticket, "{ss si ss ss sF sb}", "address", &self->runner, "port",
                    &self->port_number, "key", &own_key, "runner", &runner_key, "patience",
                    &self->patience, "by_hand", &by_hand) != 0 ||
        !(self->patience > 0 && self->patience <= INT32_MAX / 1000) || self->port_number < 1 ||
        self->port_number > UINT16_MAX)
        return refuse("%s is not a ticket", ticket_path);
    self->by_hand = by_hand;
    TRY_AT(curve_key_read(own_key, &self->own_key), "%s", ticket_path);
    TRY_AT(curve_key_read(runner_key, &self->runner_key), "%s", ticket_path);
    return OK;
}

status caller_open(arena *memory, const char *ticket_path, caller *self) {
    TRY(caller_read_ticket(memory, ticket_path, self));
    TRY_AT(find_way(memory, self), "%s cannot reach the runner at %s:%d", this_host(memory),
           self->runner, self->port_number);
    return dial(memory, self);
}

static bool next_word(arena *memory, caller *self, message *said) {
    while (channel_receive(memory, self->socket, false, said)) {
        self->answered = true;
        if (said->mark != SAY_BEAT)
            return true;
    }
    return false;
}

status caller_listen(arena *memory, caller *self, const int *descriptors, int count,
                     message *said) {
    TRY(channel_wait(self->socket, descriptors, count));
    /* What came before the connection closed is still to be read. */
    bool closed =
        zmq_poll(&(zmq_pollitem_t){.socket = self->monitor, .events = ZMQ_POLLIN}, 1, 0) > 0;
    if (next_word(memory, self, said))
        return OK;
    if (!self->answered && clock_seconds() - self->called > self->patience)
        return fail("the runner at %s has not answered for %g s", self->runner, self->patience);
    if (closed && !self->answered)
        return refuse("the runner at %s does not accept this ticket, or its run has ended",
                      self->runner);
    if (closed)
        return fail("lost contact with the runner at %s", self->runner);
    return OK;
}
