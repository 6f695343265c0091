/* HTTP requests, to servers that run in this process on loopback. run.py leaves their models. */
#include "filters/serve/service.h"
#include "pipes/files.h"
#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 1024, LONGEST_REPLY = 1 << 18, PAUSE_MICROSECONDS = 1000 };
enum { WAIT_MILLISECONDS = 20 };

typedef struct {
    const char *model;
    serve_settings *with;
    struct sockaddr_in address;
    const char *key;
} server;

static arena *lasting;
static server *servers;
static int server_count;

static void *serve(void *context) {
    const server *self = context;
    service_run(self->model, self->with);
    fuzz_broken("the server runs", __FILE__, __LINE__);
}

/* The address comes from this process's own newest socket, so no request can go elsewhere. */
static bool find_listener(struct sockaddr_in *address) {
    int met = 0;
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++) {
        int listens = 0;
        getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
        if (listens && met++ == server_count)
            return getsockname(descriptor, address, &(socklen_t){sizeof *address}) == 0;
    }
    return false;
}

/* Sends a whole request, and gives whatever comes until the server hangs up. */
static span converse(arena *memory, const server *self, span head, span body) {
    int link = socket(AF_INET, SOCK_STREAM, 0);
    /* libFuzzer's alarm may interrupt a call. */
    while (connect(link, &self->address, sizeof self->address) != 0 && errno != EISCONN) {
        error_set("connect: %m");
        PROMISE(errno == EINTR || errno == EALREADY);
        usleep(PAUSE_MICROSECONDS);
    }
    send(link, head.start, head.length, MSG_NOSIGNAL | MSG_MORE);
    send(link, body.start, body.length, MSG_NOSIGNAL);
    /* Whoever ends first keeps a port for a minute, unless the other resets. So this side ends only
     * a request that the server thinks unfinished. */
    setsockopt(link, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    if (poll(&(struct pollfd){link, POLLIN}, 1, WAIT_MILLISECONDS) == 0)
        shutdown(link, SHUT_WR);
    static char received[LONGEST_REPLY];
    size_t length = 0;
    for (ssize_t more; (more = TEMP_FAILURE_RETRY(
                            recv(link, received + length, sizeof received - length, 0))) > 0;)
        length += (size_t)more;
    close(link);
    return (span){arena_copy(memory, received, length), length};
}

static void start(server *self, const char *name) {
    static const option options[] = {SERVE_OPTIONS, {0}};
    const char *state = text_format(lasting, "state-%s", name);
    json_t *given =
        json_keep(lasting, json_pack("{si si sb sb sf ss}", "port", 0, "threads", 1, "accounts",
                                     true, "proxied", true, "patience", 0.1, "state", state));
    PROMISE(options_read(lasting, options, given, (void **)&self->with, NULL) == OK);
    self->model = text_format(lasting, "served/%s", name);
    PROMISE(pthread_create(&(pthread_t){0}, NULL, serve, self) == 0);
    while (!find_listener(&self->address))
        usleep(PAUSE_MICROSECONDS);
    converse(lasting, self, span_of("GET /health HTTP/1.0\r\n\r\n"), span_of(""));
    span key;
    PROMISE(file_read(lasting, text_format(lasting, "%s/api-key", state), 1 << 20, &key) == OK);
    self->key = text_from(lasting, fuzz_cut(&key, "\n"));
}

static void start_all(void) {
    lasting = arena_new(NULL);
    text_list names = folder_files(lasting, "served");
    PROMISE(names.count > 0);
    servers = NEW(lasting, server, names.count);
    for (; server_count < names.count; server_count++)
        start(&servers[server_count], names.values[server_count]);
}

static void check_reply(span rest, bool has_body) {
    span head = fuzz_cut(&rest, "\r\n\r\n");
    PROMISE(!memmem(head.start, head.length, "HTTP/1.1 500", strlen("HTTP/1.1 500")));
    if (!has_body || rest.length == 0 ||
        !memmem(head.start, head.length, "application/json", strlen("application/json")))
        return;
    json_t *body =
        json_loadb(rest.start, rest.length,
                   JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK, NULL);
    PROMISE(body);
    json_decref(body);
}

/* A digit that picks the server, the method and the path; further headers; an empty line; a body.
 * The headers that every request needs come last, so that the input's own stand before them. */
static void run(arena *memory, span input) {
    if (!servers)
        start_all();
    if (input.length == 0)
        return;
    const server *asked = &servers[(uint8_t)(*input.start - '0') % server_count];
    input = (span){input.start + 1, input.length - 1};
    span headers = fuzz_cut(&input, "\n\n");
    span line = fuzz_cut(&headers, "\n");
    const char *head = text_format(
        memory,
        "%s HTTP/1.1\r\n%s%sHost: localhost\r\nAuthorization: Bearer %s\r\nConnection: close\r\n"
        "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n",
        text_from(memory, line), text_from(memory, headers), headers.length ? "\r\n" : "",
        asked->key, input.length);
    check_reply(converse(memory, asked, span_of(head), input), !strstr(head, "HEAD "));
}

const fuzz_target request_target = {run, mutate_text};
