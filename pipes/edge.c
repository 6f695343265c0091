#include "pipes/edge.h"

#include "pipes/events.h"
#include "pipes/reel.h"

#include <errno.h>

/* ZeroMQ's own limit counts messages and drops them at close, so it is off, and bytes are counted
 * here. */
enum { WINDOW = 4 << 20, WATCH_MS = 100, LINGER_MS = 2000, RETRY_MS = 1, LONGEST_RETRY_MS = 50 };
enum { WIDE_WINDOW = 4 * WINDOW, LARGEST_END_FRAME = 64, CURVE_ENVELOPE = 64 };

/* What the switchboards of one process share. */
typedef struct {
    arena *memory;
    void *context;
    curve_gate *gate;
    const keyring *keys;
} exchange;

struct switchboard {
    arena *memory;
    exchange *shared;
    double patience;
    double started;
    edge **receivers;
    int receiver_count;
    bool spools_while_sending;
    edge **far_senders; /* to other machines */
    int far_sender_count;
};

struct edge {
    switchboard *board;
    const char *address;
    void *socket;   /* NULL for a saved stream */
    void *monitor;  /* tells of a lost peer on this machine */
    tcp_link *link; /* to another machine */
    reel *reel;     /* the saved stream, or the spool */
    arena *spare;   /* holds the reel, if that may be given up */
    zmq_msg_t message;
    frame *current;
    framer *replies;
    const char *type;
    int64_t frames; /* sent, or arrived */
    int64_t bytes;
    int64_t acknowledged;
    int64_t mark;
    bool greeted;
    bool wide;
    bool all_sent;
    bool ended; /* the end frame has arrived */
};

switchboard *switchboard_new(arena *memory, double patience) {
    switchboard *self = NEW(memory, switchboard, 1);
    *self = (switchboard){.memory = memory,
                          .shared = NEW(memory, exchange, 1),
                          .patience = patience,
                          .started = clock_seconds()};
    self->shared->memory = arena_new(memory); /* so it outlasts every socket */
    return self;
}

switchboard *switchboard_beside(arena *memory, switchboard *other) {
    switchboard *self = switchboard_new(memory, other->patience);
    self->shared = other->shared;
    return self;
}

void switchboard_spool_while_sending(switchboard *self) {
    self->spools_while_sending = true;
}

void switchboard_use_keys(switchboard *self, const keyring *keys) {
    self->shared->keys = keys;
}

static const char *path_in(const char *address, const char *scheme) {
    return strncmp(address, scheme, strlen(scheme)) == 0 ? address + strlen(scheme) : NULL;
}

static void close_sockets(void *thing) {
    edge *self = thing;
    if (!self->socket)
        return;
    zmq_msg_close(&self->message);
    socket_set(self->socket, ZMQ_LINGER, self->ended && !self->link ? LINGER_MS : 0);
    if (self->link)
        link_close(self->link, self->ended);
    zmq_socket_monitor(self->socket, NULL, 0);
    zmq_close(self->socket);
    if (self->monitor)
        zmq_close(self->monitor);
    self->socket = NULL;
}

static status open_socket(edge *self, int type) {
    exchange *shared = self->board->shared;
    if (!shared->context)
        shared->context = curve_context(shared->memory);
    self->socket = zmq_socket(shared->context, type);
    if (!self->socket)
        return fail("cannot open a socket: %s", zmq_strerror(errno));
    zmq_msg_init(&self->message);
    arena_defer(self->board->memory, close_sockets, self);
    socket_set(self->socket, ZMQ_SNDHWM, 0);
    socket_set(self->socket, ZMQ_RCVHWM, 0);
    socket_set(self->socket, ZMQ_RECONNECT_IVL, RETRY_MS);
    socket_set(self->socket, ZMQ_RECONNECT_IVL_MAX, LONGEST_RETRY_MS);
    zmq_setsockopt(self->socket, ZMQ_MAXMSGSIZE, &(int64_t){LARGEST_FRAME + CURVE_ENVELOPE},
                   sizeof(int64_t));
    return OK;
}

static status open_far(edge *self, bool receives) {
    switchboard *board = self->board;
    exchange *shared = board->shared;
    if (!shared->keys)
        return refuse("%s needs a key; make one with 'sluice key FILE', and give both ends "
                      "--key FILE",
                      self->address);
    TRY(open_socket(self, receives ? ZMQ_ROUTER : ZMQ_DEALER));
    if (receives && !shared->gate)
        TRY(curve_gate_open(shared->memory, shared->context, &shared->gate));
    if (!receives)
        PUSH(board->memory, board->far_senders, board->far_sender_count) = self;
    link_terms terms = {shared->context, receives ? shared->gate : NULL, shared->keys,
                        board->patience};
    return link_open(shared->memory, terms, self->socket, self->address, &self->link);
}

static status open_sockets(edge *self, bool receives) {
    switchboard *board = self->board;
    if (path_in(self->address, "tcp://"))
        return open_far(self, receives);
    /* ZeroMQ has other ways onto a network, which would be open to anyone. */
    if (!path_in(self->address, "ipc://") && !path_in(self->address, "inproc://"))
        return refuse("cannot use the address %s: it must start with ipc://, tcp:// or file:",
                      self->address);
    TRY(open_socket(self, ZMQ_DEALER));
    if (board->patience > 0) {
        const char *address = text_format(board->memory, "inproc://%p", (void *)self);
        zmq_socket_monitor(self->socket, address, ZMQ_EVENT_DISCONNECTED);
        self->monitor = zmq_socket(board->shared->context, ZMQ_PAIR);
        zmq_connect(self->monitor, address);
    }
    if ((receives ? zmq_bind : zmq_connect)(self->socket, self->address) != 0)
        return refuse("cannot use the address %s: %s", self->address, zmq_strerror(errno));
    return OK;
}

static edge *edge_new(switchboard *board, const char *address) {
    edge *self = NEW(board->memory, edge, 1);
    self->board = board;
    self->address = text_from(board->memory, span_of(address));
    self->current = frame_new(board->memory);
    self->type = "";
    return self;
}

static bool is_readable(void *socket) {
    return zmq_poll(&(zmq_pollitem_t){.socket = socket, .events = ZMQ_POLLIN}, 1, 0) > 0;
}

/* What the peer sent before it left comes first. */
static status check_peer(const edge *self) {
    double patience = self->board->patience;
    if (self->link && link_check(self->link) != OK && !is_readable(self->socket))
        return FAILED;
    if (self->monitor && is_readable(self->monitor) && !is_readable(self->socket))
        return fail("the stage at %s went away before the end of the stream", self->address);
    bool has_come = self->greeted || (self->link && link_is_answered(self->link));
    if (patience > 0 && !has_come && clock_seconds() - self->board->started > patience &&
        !is_readable(self->socket))
        return fail("no stage came to %s within %g s", self->address, patience);
    return OK;
}

static status receive(edge *self, zmq_msg_t *message, frame *into) {
    if (self->link)
        TRY(link_receive(self->link, message));
    else if (zmq_msg_recv(message, self->socket, ZMQ_DONTWAIT) < 0)
        return fail("cannot read from %s: %s", self->address, zmq_strerror(errno));
    return frame_parse(into, (span){zmq_msg_data(message), zmq_msg_size(message)});
}

static status read_acknowledgement(edge *self) {
    TRY(receive(self, &self->message, self->current));
    if (!frame_is(self->current, "ack"))
        return frame_unexpected(self->current);
    self->greeted = true;
    TRY(field_integer(&self->current->tree.data, "bytes", &self->acknowledged));
    if (self->link && self->all_sent && self->acknowledged >= self->bytes)
        close_sockets(self); /* the receiver waits for this */
    return OK;
}

/* A cut link must show, and a finished one close, while the process waits for another edge. */
static status tend_far_senders(const switchboard *board, const edge *awaited) {
    for (int i = 0; i < board->far_sender_count; i++) {
        edge *each = board->far_senders[i];
        if (each == awaited)
            continue;
        while (each->socket && is_readable(each->socket))
            TRY(read_acknowledgement(each));
        if (each->socket && link_check(each->link) != OK && !is_readable(each->socket))
            return FAILED;
    }
    return OK;
}

/* Waits until some of the edges have a message, and marks those in `ready`. */
static status wait_for(edge *const *edges, int count, zmq_pollitem_t *ready) {
    const switchboard *board = edges[0]->board;
    bool watchful = board->patience > 0 || board->shared->keys;
    for (int i = 0; i < count; i++)
        ready[i] = (zmq_pollitem_t){.socket = edges[i]->socket, .events = ZMQ_POLLIN};
    for (;;) {
        int found = zmq_poll(ready, count, watchful ? WATCH_MS : -1);
        if (found < 0 && errno != EINTR)
            return fail("cannot wait for %s: %s", edges[0]->address, zmq_strerror(errno));
        if (found > 0)
            return OK;
        for (int i = 0; i < count; i++)
            TRY(check_peer(edges[i]));
        TRY(tend_far_senders(board, edges[0]));
    }
}

static status transmit(void *to, span bytes) {
    edge *self = to;
    if (self->link)
        return link_send(self->link, bytes);
    /* EAGAIN means that the peer is gone, which its watcher reports with the true cause. */
    if (zmq_send(self->socket, bytes.start, bytes.length, ZMQ_DONTWAIT) < 0 && errno != EAGAIN)
        return fail("cannot send to %s: %s", self->address, zmq_strerror(errno));
    return OK;
}

static status after_saving(edge *self, status outcome) {
    if (outcome == OK || !self->spare)
        return outcome;
    report_note("going on without a cached copy: %s", error_message());
    arena_destroy(self->spare);
    self->reel = NULL;
    return OK;
}

status sender_open(switchboard *board, const char *address, edge **result) {
    edge *self = *result = edge_new(board, address);
    if (path_in(address, "file:"))
        return reel_create(board->memory, path_in(address, "file:"), &self->reel);
    if (path_in(address, "spare:")) {
        self->spare = arena_new(board->memory);
        return after_saving(self,
                            reel_create(self->spare, path_in(address, "spare:"), &self->reel));
    }
    return open_sockets(self, false);
}

static status await_message(edge *self);

static status take_acknowledgement(edge *self) {
    TRY(self->board->spools_while_sending ? await_message(self)
                                          : wait_for(&self, 1, &(zmq_pollitem_t){0}));
    return read_acknowledgement(self);
}

/* Its acknowledgement may be read before sender_end is called, while another edge waits. */
static bool is_end_frame(edge *self, span bytes) {
    return bytes.length <= LARGEST_END_FRAME && frame_parse(self->current, bytes) == OK &&
           frame_is(self->current, "end");
}

status sender_send(edge *self, span bytes) {
    if (!self->socket)
        return self->reel ? after_saving(self, reel_append(self->reel, bytes)) : OK;
    while (self->bytes - self->acknowledged > (self->wide ? WIDE_WINDOW : WINDOW))
        TRY(take_acknowledgement(self));
    self->bytes += (int64_t)bytes.length;
    if (self->link && is_end_frame(self, bytes)) {
        self->all_sent = true;
        link_expect_end(self->link);
    }
    return transmit(self, bytes);
}

void sender_widen(edge *self) {
    self->wide = true;
}

status sender_end(edge *self) {
    return self->reel ? after_saving(self, reel_commit(self->reel)) : OK;
}

status sender_wait(edge *self) {
    while (self->acknowledged < self->bytes)
        TRY(take_acknowledgement(self));
    return OK;
}

static status take_greeting(edge *self, const frame *in) {
    int64_t protocol;
    if (!frame_is(in, "hello"))
        return frame_unexpected(in);
    TRY(field_integer(&in->tree.data, "protocol", &protocol));
    if (protocol != PROTOCOL)
        return refuse("%s is in format version %s, and this Sluice reads version %d", self->address,
                      text_count(protocol).text, PROTOCOL);
    self->greeted = true;
    return field_text(self->board->memory, &in->tree.data, "type", &self->type);
}

status receiver_open(switchboard *board, const char *address, edge **result) {
    edge *self = *result = edge_new(board, address);
    if (!path_in(address, "file:")) {
        PUSH(board->memory, board->receivers, board->receiver_count) = self;
        self->replies = framer_new(board->memory, transmit, self);
        return open_sockets(self, true);
    }
    span bytes;
    self->ended = true;
    TRY(reel_open(board->memory, path_in(address, "file:"), &self->reel));
    TRY(reel_read(self->reel, &bytes));
    TRY(frame_parse(self->current, bytes));
    return take_greeting(self, self->current);
}

/* Checks a frame that came on the socket against those before it, and acknowledges it unless that
 * can wait: each answer wakes two threads. */
static status admit(edge *self, const frame *in) {
    int64_t number;
    TRY(field_integer(&in->tree.data, "number", &number));
    if (number != self->frames)
        return fail("frame %s came where frame %s was due", text_count(number).text,
                    text_count(self->frames).text);
    if (!self->greeted)
        TRY(take_greeting(self, in));
    if (frame_is(in, "end")) {
        int64_t sent;
        TRY(field_integer(&in->tree.data, "bytes", &sent));
        if (sent != self->bytes)
            return fail("%s bytes were sent and %s arrived", text_count(sent).text,
                        text_count(self->bytes).text);
        self->ended = true;
    }
    self->frames++;
    self->bytes += (int64_t)in->bytes.length;
    if (self->frames > 1 && !self->ended && self->bytes - self->acknowledged < WINDOW / 4)
        return OK;
    self->acknowledged = self->bytes;
    framer_begin(self->replies, "ack", 1);
    pack_integer(self->replies, "bytes", self->bytes);
    return framer_send(self->replies);
}

static void close_message(void *message) {
    zmq_msg_close(message);
}

/* Leaves `current` alone: the filter may still be reading it. */
static status spool_one(edge *self) {
    SCRATCH(scratch);
    zmq_msg_t *message = NEW(scratch, zmq_msg_t, 1);
    zmq_msg_init(message);
    arena_defer(scratch, close_message, message);
    frame *in = frame_new(scratch);
    TRY(receive(self, message, in));
    TRY(admit(self, in));
    if (self->frames == 1)
        return OK;
    if (!self->reel)
        TRY(reel_spool(self->board->memory, &self->reel));
    return reel_append(self->reel, in->bytes);
}

/* Waits until `self` has a message, and spools the other inputs meanwhile. */
static status await_message(edge *self) {
    SCRATCH(scratch);
    switchboard *board = self->board;
    edge **open = NEW(scratch, edge *, board->receiver_count);
    zmq_pollitem_t *ready = NEW(scratch, zmq_pollitem_t, board->receiver_count);
    for (;;) {
        int count = 1;
        open[0] = self;
        for (int i = 0; i < board->receiver_count; i++)
            if (board->receivers[i] != self && !board->receivers[i]->ended)
                open[count++] = board->receivers[i];
        TRY(wait_for(open, count, ready));
        if (ready[0].revents)
            return OK;
        for (int i = 1; i < count; i++)
            if (ready[i].revents)
                TRY(spool_one(open[i]));
    }
}

status receiver_next(edge *self, const frame **result) {
    *result = self->current;
    if (self->reel && (self->ended || self->reel->read_at < self->reel->end)) {
        span bytes;
        TRY(reel_read(self->reel, &bytes));
        return frame_parse(self->current, bytes);
    }
    if (self->ended)
        return fail("the stream ended within a round");
    if (self->reel) /* all of it is read, so many rounds can share the room of one */
        self->reel->read_at = self->reel->end = 0;
    do {
        TRY(await_message(self));
        TRY(receive(self, &self->message, self->current));
        TRY(admit(self, self->current));
    } while (self->frames == 1);
    return OK;
}

status receiver_any(switchboard *board, edge **ready) {
    SCRATCH(scratch);
    zmq_pollitem_t *polled = NEW(scratch, zmq_pollitem_t, board->receiver_count);
    for (;;) {
        for (int i = 0; i < board->receiver_count; i++) {
            edge *each = *ready = board->receivers[i];
            if (polled[i].revents && !each->greeted)
                TRY(spool_one(each));
            else if (polled[i].revents || (each->reel && each->reel->read_at < each->reel->end))
                return OK;
        }
        TRY(wait_for(board->receivers, board->receiver_count, polled));
    }
}

const char *receiver_type(const edge *self) {
    return self->type;
}

status receiver_mark(edge *self) {
    while (!self->ended) {
        TRY(await_message(self));
        TRY(spool_one(self));
    }
    self->mark = self->reel->read_at;
    return OK;
}

void receiver_rewind(edge *self) {
    self->reel->read_at = self->mark;
}
