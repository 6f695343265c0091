#include "tools/c/guest.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <zmq.h>

/* A frame may be half a megabyte, and ZeroMQ would queue a thousand. */
enum { QUEUED_FRAMES = 8 };

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static void *context;
static void *to_host;
static zmq_msg_t message;
static frame *current;
static atomic_bool heard;

static void close_socket(void *unused) {
    (void)unused;
    heard = false;
    zmq_msg_close(&message);
    zmq_close(to_host);
    zmq_ctx_term(context);
}

status guest_open(arena *memory) {
    const char *address = getenv("SLUICE_SOCKET");
    if (!address)
        return refuse("this program is a filter for Sluice: give its path as a stage's `filter`, "
                      "or to 'sluice filters'");
    context = zmq_ctx_new();
    to_host = zmq_socket(context, ZMQ_DEALER);
    zmq_msg_init(&message);
    current = frame_new(memory);
    arena_defer(memory, close_socket, NULL);
    zmq_setsockopt(to_host, ZMQ_SNDHWM, &(int){QUEUED_FRAMES}, sizeof(int));
    zmq_setsockopt(to_host, ZMQ_RCVHWM, &(int){QUEUED_FRAMES}, sizeof(int));
    zmq_setsockopt(to_host, ZMQ_LINGER, &(int){0}, sizeof(int));
    heard = zmq_connect(to_host, address) == 0;
    return heard ? OK : fail("cannot connect to %s: %s", address, zmq_strerror(errno));
}

static status transmit(void *unused, span bytes) {
    (void)unused;
    if (!heard)
        return fail("a filter outside Sluice can send nothing after its last round");
    pthread_mutex_lock(&turn);
    int sent;
    do
        sent = zmq_send(to_host, bytes.start, bytes.length, 0);
    while (sent < 0 && errno == EINTR);
    pthread_mutex_unlock(&turn);
    return sent < 0 ? fail("cannot send to the host: %s", zmq_strerror(errno)) : OK;
}

framer *guest_framer(arena *memory) {
    return framer_new(memory, transmit, NULL);
}

status guest_next(const frame **next) {
    if (!heard)
        return fail("a filter outside Sluice can read nothing after its last round");
    pthread_mutex_lock(&turn);
    int size;
    do
        size = zmq_msg_recv(&message, to_host, 0);
    while (size < 0 && errno == EINTR);
    pthread_mutex_unlock(&turn);
    if (size < 0)
        return fail("cannot hear the host: %s", zmq_strerror(errno));
    *next = current;
    TRY(frame_parse(current, (span){zmq_msg_data(&message), zmq_msg_size(&message)}));
    heard = !frame_is(current, "finish");
    return OK;
}

bool guest_is_heard(void) {
    return heard;
}
