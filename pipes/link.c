#include "pipes/link.h"

#include "pipes/events.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    TICK_MS = 100,
    BEATS_PER_SILENCE = 10,
    LONGEST_ROUTE = 255,
    MOST_DESCRIPTORS = 1 << 20,
    /* When a stage dies, whoever watches it should hear of that before the others complain. */
    GRACE_MS = 1500,
    HANG_UP_PAUSE_MICROSECONDS = 1000,
};

typedef enum { DIALING, CONNECTED, TRUSTED } link_phase;

struct tcp_link {
    link_terms terms;
    edge_pass pass;
    void *socket;
    void *monitor;
    pthread_t watcher;
    bool watched;
    double opened;
    char route[LONGEST_ROUTE]; /* the ROUTER's name for the sender */
    int route_length;

    /* These are shared with the watcher. */
    _Atomic link_phase phase;
    _Atomic double lost_at; /* 0 while all is well */
    atomic_bool ending;
    atomic_bool closing;
    /* The monitor names a connection only by its descriptor, and the receiver learns the sender's
     * only when it reads a message. So the watcher notes all that close after a handshake. */
    atomic_int descriptor;
    atomic_bool *closed; /* [MOST_DESCRIPTORS] */
};

static atomic_bool any_failed;

bool link_has_failed(void) {
    return any_failed;
}

static bool is_receiver(const tcp_link *self) {
    return self->terms.gate != NULL;
}

static void lose(tcp_link *self) {
    if (!self->lost_at)
        self->lost_at = clock_seconds();
}

static void take_event(tcp_link *self, int event, uint32_t descriptor) {
    if (self->lost_at)
        return;
    if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED)
        self->phase = TRUSTED;
    else if (event == ZMQ_EVENT_CONNECTED)
        self->phase = CONNECTED;
    else if (event == ZMQ_EVENT_DISCONNECTED && !is_receiver(self))
        lose(self);
    else if (event == ZMQ_EVENT_DISCONNECTED && self->phase == TRUSTED)
        self->closed[descriptor % MOST_DESCRIPTORS] = true;
}

static void await_event(tcp_link *self) {
    char bytes[sizeof(uint16_t) + sizeof(uint32_t)];
    uint16_t event;
    uint32_t descriptor;
    if (zmq_recv(self->monitor, bytes, sizeof bytes, 0) != sizeof bytes)
        return;
    memcpy(&event, bytes, sizeof event);
    memcpy(&descriptor, bytes + sizeof event, sizeof descriptor);
    zmq_recv(self->monitor, bytes, 0, 0); /* the address */
    take_event(self, event, descriptor);
}

static bool sender_has_left(const tcp_link *self) {
    return self->descriptor >= 0 && self->closed[self->descriptor % MOST_DESCRIPTORS];
}

static void *watch(void *thing) {
    tcp_link *self = thing;
    const keyring *keys = self->terms.keys;
    while (!self->closing) {
        await_event(self);
        /* Under a runner, the receiver listens before the sender starts. */
        bool unreachable = !is_receiver(self) && !self->terms.patience && self->phase == DIALING &&
                           clock_seconds() - self->opened > keys->silence;
        if (unreachable || sender_has_left(self))
            lose(self);
        if (keys->give_up && !is_receiver(self) && !self->ending && link_check(self) != OK)
            keys->give_up();
    }
    return NULL;
}

bool link_is_answered(const tcp_link *self) {
    return !is_receiver(self) && self->phase == TRUSTED;
}

status link_check(const tcp_link *self) {
    double grace = self->terms.patience ? 0 : GRACE_MS / 1000.0;
    if (!self->lost_at || clock_seconds() - self->lost_at < grace)
        return OK;
    any_failed = true;
    if (self->phase == DIALING)
        return fail("cannot reach %s within %g s; the link is cut, or a firewall blocks %s",
                    self->pass.name, self->terms.keys->silence, self->pass.address);
    if (self->phase == CONNECTED)
        return fail("%s hung up before the stream began; it has another key, or the link is cut",
                    self->pass.name);
    return fail("%s went away before the end of the stream, or the link to it was cut for %g s",
                self->pass.name, self->terms.keys->silence);
}

static edge_pass pass_for(arena *memory, const keyring *keys, const char *address) {
    edge_pass pass = {.address = address, .peer = keys->own.public, .listener = -1};
    for (int i = 0; i < keys->count; i++)
        if (same(keys->passes[i].address, address))
            pass = keys->passes[i];
    if (!pass.name)
        pass.name = text_format(memory, "the stage at %s", address);
    return pass;
}

/* ZeroMQ's own thread sends and answers the beats, so a long fit is no silence. */
static void set_heartbeat(void *socket, double silence) {
    int limit = (int)(silence * 1000);
    socket_set(socket, ZMQ_HEARTBEAT_IVL, limit / BEATS_PER_SILENCE);
    socket_set(socket, ZMQ_HEARTBEAT_TIMEOUT, limit);
}

static status listen_there(tcp_link *self) {
    const edge_pass *pass = &self->pass;
    TRY(curve_serve(self->terms.gate, self->socket, &self->terms.keys->own, &pass->peer, 1));
    socket_set(self->socket, ZMQ_USE_FD, pass->listener);
    if (zmq_bind(self->socket, pass->listener < 0 ? pass->address : "tcp://*:*") != 0)
        return refuse("cannot use the address %s: %s", pass->address, zmq_strerror(errno));
    const char *port = strrchr(pass->address, ':');
    char bound[128];
    if ((same(port, ":*") || same(port, ":0")) &&
        zmq_getsockopt(self->socket, ZMQ_LAST_ENDPOINT, bound, &(size_t){sizeof bound}) == 0)
        report_note("listening at %s", bound);
    return OK;
}

/* The receiver may be slow to start behind its listener. Until it shakes hands, it is the kernels
 * that keep watch. */
static status dial(tcp_link *self) {
    TRY(curve_dial(self->socket, &self->terms.keys->own, self->pass.peer));
    socket_set(self->socket, ZMQ_HANDSHAKE_IVL, 0);
    socket_set(self->socket, ZMQ_TCP_KEEPALIVE, true);
    socket_set(self->socket, ZMQ_TCP_KEEPALIVE_IDLE, 1);
    socket_set(self->socket, ZMQ_TCP_KEEPALIVE_INTVL, 1);
    socket_set(self->socket, ZMQ_TCP_MAXRT, (int)(self->terms.keys->silence * 1000));
    if (zmq_connect(self->socket, self->pass.address) != 0)
        return refuse("cannot use the address %s: %s", self->pass.address, zmq_strerror(errno));
    return OK;
}

static status start_watching(arena *memory, tcp_link *self) {
    const char *address = text_format(memory, "inproc://%p", (void *)self);
    self->monitor = zmq_socket(self->terms.context, ZMQ_PAIR);
    socket_set(self->monitor, ZMQ_RCVTIMEO, TICK_MS);
    socket_set(self->monitor, ZMQ_RCVHWM, 0); /* a full queue would block all of ZeroMQ */
    if (zmq_socket_monitor(self->socket, address,
                           ZMQ_EVENT_CONNECTED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED |
                               ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_MONITOR_STOPPED) != 0 ||
        zmq_connect(self->monitor, address) != 0 ||
        pthread_create(&self->watcher, NULL, watch, self) != 0)
        return fail("cannot watch %s: %s", self->pass.address, zmq_strerror(errno));
    self->watched = true;
    return OK;
}

status link_open(arena *memory, link_terms terms, void *socket, const char *address,
                 tcp_link **result) {
    if (strchr(address, '['))
        return refuse("cannot use the address %s: Sluice needs IPv4", address);
    tcp_link *self = *result = NEW(memory, tcp_link, 1);
    *self = (tcp_link){.terms = terms,
                       .pass = pass_for(memory, terms.keys, address),
                       .socket = socket,
                       .opened = clock_seconds(),
                       .descriptor = -1,
                       .closed = NEW(memory, atomic_bool, terms.gate ? MOST_DESCRIPTORS : 0)};
    set_heartbeat(socket, terms.keys->silence);
    TRY(start_watching(memory, self));
    return is_receiver(self) ? listen_there(self) : dial(self);
}

void link_close(tcp_link *self, bool complete) {
    double limit = clock_seconds() + self->terms.keys->silence;
    while (complete && is_receiver(self) && !sender_has_left(self) && clock_seconds() < limit)
        usleep(HANG_UP_PAUSE_MICROSECONDS);
    self->closing = true;
    zmq_socket_monitor(self->socket, NULL, 0); /* this wakes the watcher */
    if (self->watched)
        pthread_join(self->watcher, NULL);
    zmq_close(self->monitor);
}

static status take_part(tcp_link *self, zmq_msg_t *message) {
    if (zmq_msg_recv(message, self->socket, ZMQ_DONTWAIT) < 0)
        return fail("cannot read from %s: %s", self->pass.name, zmq_strerror(errno));
    return OK;
}

status link_receive(tcp_link *self, zmq_msg_t *message) {
    TRY(take_part(self, message));
    if (!is_receiver(self))
        return OK;
    span route = {zmq_msg_data(message), zmq_msg_size(message)};
    bool is_first = !self->route_length;
    if (is_first && route.length <= LONGEST_ROUTE) {
        memcpy(self->route, route.start, route.length);
        self->route_length = (int)route.length;
    }
    if (!span_equal(route, (span){self->route, (size_t)self->route_length})) {
        any_failed = true;
        return fail("the link to %s was broken, or a second stage sends to %s", self->pass.name,
                    self->pass.address);
    }
    TRY(take_part(self, message));
    if (is_first)
        self->descriptor = zmq_msg_get(message, ZMQ_SRCFD);
    return OK;
}

status link_send(tcp_link *self, span bytes) {
    if (self->lost_at) /* link_check will tell */
        return OK;
    if (is_receiver(self))
        zmq_send(self->socket, self->route, (size_t)self->route_length, ZMQ_SNDMORE | ZMQ_DONTWAIT);
    if (zmq_send(self->socket, bytes.start, bytes.length, ZMQ_DONTWAIT) < 0 && errno != EAGAIN)
        return fail("cannot send to %s: %s", self->pass.name, zmq_strerror(errno));
    return OK;
}

void link_expect_end(tcp_link *self) {
    self->ending = true;
}
