#include "tools/sluice/run/channel.h"

#include "pipes/cut.h"
#include "pipes/events.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#include <zmq.h>

enum { BEATS = 10, LINGER_MS = 300, BACKLOG = 128 };

static void close_socket(void *socket) {
    zmq_socket_monitor(socket, NULL, 0);
    zmq_close(socket);
}

status channel_open(arena *memory, void *context, int type, double patience, void **socket) {
    if (!(*socket = zmq_socket(context, type)))
        return fail("cannot open a socket: %s", zmq_strerror(errno));
    arena_defer(memory, close_socket, *socket);
    socket_set(*socket, ZMQ_SNDHWM, 0);
    socket_set(*socket, ZMQ_RCVHWM, 0);
    socket_set(*socket, ZMQ_LINGER, LINGER_MS);
    socket_set(*socket, ZMQ_HEARTBEAT_IVL, (int)(patience * 1000 / BEATS));
    socket_set(*socket, ZMQ_HEARTBEAT_TIMEOUT, (int)(patience * 1000));
    zmq_setsockopt(*socket, ZMQ_MAXMSGSIZE, &(int64_t){2 * (int64_t)LONGEST_NEWS}, sizeof(int64_t));
    if (type == ZMQ_ROUTER)
        socket_set(*socket, ZMQ_ROUTER_MANDATORY, true);
    return OK;
}

static bool send_part(void *socket, span part, int flags) {
    while (zmq_send(socket, part.start, part.length, flags | ZMQ_DONTWAIT) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

bool channel_send(void *socket, span route, char mark, const char *text) {
    SCRATCH(scratch);
    return (!route.length || send_part(socket, route, ZMQ_SNDMORE)) &&
           send_part(socket, span_of(text_format(scratch, "%c%s", mark, text)), 0);
}

bool channel_say(void *socket, span route, char mark, json_t *fields) {
    char *text = json_dumps(fields, JSON_COMPACT);
    bool sent = channel_send(socket, route, mark, text ? text : "");
    free(text);
    json_decref(fields);
    return sent;
}

json_t *channel_pack_outcome(status outcome) {
    return json_pack("{siso}", "status", outcome, "text",
                     json_of_text(outcome == OK ? "" : error_message()));
}

status channel_unpack_outcome(json_t *fields) {
    int outcome = FAILED;
    const char *text = "the other end gave no reason";
    json_unpack(fields, "{siss}", "status", &outcome, "text", &text);
    error_set("%s", text);
    return outcome == OK || outcome == REFUSED ? (status)outcome : FAILED;
}

bool channel_receive(arena *memory, void *socket, bool routed, message *result) {
    zmq_msg_t part;
    zmq_msg_init(&part);
    *result = (message){.key = "", .text = ""};
    int count = 0;
    for (bool more = true; more && zmq_msg_recv(&part, socket, ZMQ_DONTWAIT) >= 0; count++) {
        const char *text = text_from(memory, (span){zmq_msg_data(&part), zmq_msg_size(&part)});
        more = zmq_msg_more(&part);
        if (routed && count == 0) {
            result->route = (span){text, zmq_msg_size(&part)};
        } else if (*text) {
            const char *key = zmq_msg_gets(&part, "User-Id");
            result->key = text_from(memory, span_of(key ? key : ""));
            result->mark = *text;
            result->text = text + 1;
        }
    }
    zmq_msg_close(&part);
    if (!is_news(result->mark))
        result->fields = json_keep(memory, json_loads(result->text, 0, NULL));
    return count > 0;
}

status channel_wait(void *socket, const int *descriptors, int count) {
    SCRATCH(scratch);
    zmq_pollitem_t *items = NEW(scratch, zmq_pollitem_t, count + 1);
    for (int i = 0; i < count; i++)
        items[i] = (zmq_pollitem_t){.fd = descriptors[i], .events = ZMQ_POLLIN};
    items[count] = (zmq_pollitem_t){.socket = socket, .events = ZMQ_POLLIN};
    if (zmq_poll(items, count + (socket != NULL), TICK_MS) < 0 && errno != EINTR)
        return fail("cannot wait for the stages: %s", zmq_strerror(errno));
    return OK;
}

const char *this_host(arena *memory) {
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, HOST_NAME_MAX);
    return json_string_value(json_keep(memory, json_of_text(name)));
}

bool address_is_loopback(const char *address) {
    return text_starts_with(address, "127.");
}

status listener_open(const char *address, int *descriptor, int *port_number) {
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr.s_addr = INADDR_ANY};
    socklen_t size = sizeof place;
    inet_pton(AF_INET, address, &place.sin_addr);
    *descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*descriptor < 0)
        return fail("cannot open a socket: %m");
    if (bind(*descriptor, (struct sockaddr *)&place, size) != 0 ||
        listen(*descriptor, BACKLOG) != 0 ||
        getsockname(*descriptor, (struct sockaddr *)&place, &size) != 0) {
        status outcome = refuse("cannot listen at %s: %m", address);
        close(*descriptor);
        return outcome;
    }
    *port_number = ntohs(place.sin_port);
    return OK;
}
