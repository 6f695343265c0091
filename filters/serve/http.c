/* This thread accepts, so that it alone decides when that ends; libmicrohttpd's pool does the rest.
 */
#include "filters/serve/http.h"

#include "filters/serve/exchange.h"
#include "filters/serve/limits.h"
#include "filters/serve/queue.h"
#include "pipes/events.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { SWEEP_MILLISECONDS = 100, CLOSING_MILLISECONDS = 10, ACCEPTED_AT_ONCE = 64 };

struct http {
    service *host;
    int listener;
    seats *seats;
    struct MHD_Daemon *daemon;
};

static void close_listener(void *context) {
    http *self = context;
    if (self->listener >= 0)
        close(self->listener);
    self->listener = -1;
}

static status bind_to(http *self, const struct addrinfo *place) {
    const serve_settings *with = &self->host->with;
    self->listener = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (self->listener >= 0 &&
        setsockopt(self->listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(self->listener, place->ai_addr, place->ai_addrlen) == 0 &&
        listen(self->listener, SOMAXCONN) == 0)
        return OK;
    return refuse("cannot listen at %s, port %d: %m%s", with->host, (int)with->port,
                  errno == EADDRINUSE ? "; choose another port, or 0 for any that is free" : "");
}

static status note_address(arena *memory, const http *self) {
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char name[NI_MAXHOST];
    char number[NI_MAXSERV];
    if (getsockname(self->listener, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, name, sizeof name, number, sizeof number,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return fail("cannot tell the server's own address");
    self->host->port = (int)strtol(number, NULL, 10);
    self->host->address = text_format(
        memory, bound.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", name, number);
    return OK;
}

status http_listen(arena *memory, service *host, http **opened) {
    TRY(mhd_open());
    http *self = *opened = NEW(memory, http, 1);
    *self = (http){.host = host, .listener = -1};
    arena_defer(memory, close_listener, self);
    struct addrinfo *places;
    int fault = getaddrinfo(host->with.host, text_format(memory, "%d", (int)host->with.port),
                            &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places);
    if (fault != 0)
        return refuse("cannot listen at '%s': %s", host->with.host, gai_strerror(fault));
    status outcome = bind_to(self, places);
    freeaddrinfo(places);
    TRY(outcome);
    return note_address(memory, self);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **own,
                          enum MHD_ConnectionNotificationCode event) {
    http *self = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *own = seats_take(
            self->seats,
            mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else if (*own)
        seats_leave(self->seats, *own);
}

/* The query is taken out of libmicrohttpd's buffer before it reads it. With more parameters than
 * its memory for a connection holds, about 450, version 0.9.75 would never answer. */
static void *on_request_line(void *context, const char *url, struct MHD_Connection *connection) {
    seat *own =
        mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    char *mark = url ? strchr(url, '?') : NULL;
    exchange *begun = exchange_new(((http *)context)->host, connection, own, mark ? mark + 1 : "");
    if (mark)
        mark[1] = '\0';
    return begun;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *piece, size_t *unread, void **current) {
    (void)context, (void)connection, (void)version;
    size_t length = *unread;
    *unread = 0;
    return exchange_advance(*current, method, path, (span){piece, length});
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **current,
                           enum MHD_RequestTerminationCode why) {
    (void)context, (void)connection, (void)why;
    if (*current)
        exchange_end(*current);
    *current = NULL;
}

/* The router unescapes each segment after it has split the path. */
static size_t leave_escaped(void *context, struct MHD_Connection *connection, char *text) {
    (void)context, (void)connection;
    return strlen(text);
}

static status start_daemon(http *self) {
    unsigned threads = (unsigned)self->host->with.threads;
    /* Its limit is shared out between the threads, and only backs up that of the seats. */
    unsigned most = threads * ((unsigned)self->host->with.connections + SOMAXCONN);
    // clang-format off
    self->daemon = mhd.MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME,
        0, NULL, NULL, on_request, self,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, self,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, self,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, self,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, self,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)LARGEST_HEAD,
        MHD_OPTION_CONNECTION_LIMIT, most,
        MHD_OPTION_THREAD_POOL_SIZE, threads,
        MHD_OPTION_END);
    // clang-format on
    return self->daemon ? OK : fail("cannot start the HTTP server: %m");
}

static void accept_waiting(http *self, int most) {
    for (int count = 0; count < most; count++) {
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        int client =
            accept4(self->listener, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (client < 0 && (errno == EMFILE || errno == ENFILE))
            poll(NULL, 0, CLOSING_MILLISECONDS);
        if (client < 0)
            return;
        mhd.MHD_add_connection(self->daemon, client, (struct sockaddr *)&peer, size);
    }
}

static void accept_until(http *self, int stop) {
    struct pollfd watched[] = {{stop, POLLIN}, {self->listener, POLLIN}};
    for (double next_sweep = 0; !watched[0].revents;) {
        if (poll(watched, COUNT_OF(watched), SWEEP_MILLISECONDS) > 0)
            accept_waiting(self, ACCEPTED_AT_ONCE);
        if (clock_seconds() < next_sweep)
            continue;
        seats_sweep(self->seats, false);
        next_sweep = clock_seconds() + SWEEP_MILLISECONDS / 1e3;
    }
}

status http_serve(http *self, int stop) {
    SCRATCH(scratch);
    service *host = self->host;
    self->seats =
        seats_new(scratch, (int)host->with.connections, host->with.patience, host->meters);
    for (lane each = LANE_QUICK + 1; each < LANE_COUNT; each++) {
        int threads = each == LANE_SLOW ? (int)host->with.threads : 1;
        int room = each == LANE_SLOW ? threads * SLOW_QUEUE_PER_THREAD : LONGEST_QUEUE;
        TRY(queue_start(scratch, exchange_answer_aside, threads, room, &host->lanes[each]));
    }
    TRY(start_daemon(self));
    accept_until(self, stop);

    host->closing = true;
    accept_waiting(self, SOMAXCONN);
    close_listener(self);
    poll(NULL, 0, SWEEP_MILLISECONDS); /* for the last to take their seats */
    while (seats_sweep(self->seats, true) > 0)
        poll(NULL, 0, CLOSING_MILLISECONDS);
    mhd.MHD_stop_daemon(self->daemon);
    return OK;
}
