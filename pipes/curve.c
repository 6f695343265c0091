#include "pipes/curve.h"

#include "pipes/option.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

enum { KEY_BYTES = 32, KEY_LETTERS = 40 };

/* The parts of a ZAP request (ZeroMQ's RFC 27). */
enum { VERSION, REQUEST, DOMAIN, ADDRESS, IDENTITY, MECHANISM, CLIENT_KEY, REQUEST_PARTS };

/* Each server has a ZAP domain of its own. */
typedef struct {
    const char *domain;
    curve_key client;
} guest;

struct curve_gate {
    arena *memory;
    void *socket;
    pthread_t thread;
    pthread_mutex_t lock; /* of the guests */
    guest *guests;
    int guest_count;
    int server_count;
};

void socket_set(void *socket, int name, int value) {
    zmq_setsockopt(socket, name, &value, sizeof value);
}

curve_pair curve_pair_new(void) {
    curve_pair pair = {0};
    zmq_curve_keypair(pair.public.text, pair.secret.text);
    return pair;
}

curve_pair curve_pair_of(curve_key secret) {
    curve_pair pair = {.secret = secret};
    zmq_curve_public(pair.public.text, secret.text);
    return pair;
}

status curve_key_read(const char *text, curve_key *key) {
    static const char letters[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                  ".-:+=^!/*?&<>()[]{}@%$#";
    uint8_t bytes[KEY_BYTES];
    if (!text || strlen(text) != KEY_LETTERS || strspn(text, letters) != KEY_LETTERS ||
        !zmq_z85_decode(bytes, text))
        return refuse("a key is missing or damaged");
    memcpy(key->text, text, sizeof key->text);
    return OK;
}

status secret_file_write(const char *path, json_t *content) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return refuse("cannot create %s: %m", path);
    bool written = json_dumpfd(content, file, 0) == 0 && write(file, "\n", 1) == 1;
    if (close(file) == 0 && written)
        return OK;
    status outcome = fail("cannot write %s: %m", path);
    unlink(path);
    return outcome;
}

static status read_if_private(arena *memory, int file, const char *path, json_t **content) {
    struct stat about;
    if (fstat(file, &about) != 0)
        return refuse("cannot read %s: %m", path);
    if (S_ISREG(about.st_mode) && (about.st_mode & (S_IRWXG | S_IRWXO)))
        return refuse("%s is open to other users, and keys must be secret; run: chmod 600 %s", path,
                      path);
    *content = json_keep(memory, json_loadfd(file, 0, NULL));
    return json_is_object(*content) ? OK : refuse("%s is damaged, or holds no keys", path);
}

status secret_file_read(arena *memory, const char *path, json_t **content) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return refuse("cannot read %s: %m", path);
    status outcome = read_if_private(memory, file, path, content);
    close(file);
    return outcome;
}

status key_file_write(const char *path) {
    SCRATCH(scratch);
    curve_pair pair = curve_pair_new();
    if (!*pair.secret.text)
        return fail("this ZeroMQ was built without CURVE");
    return secret_file_write(path, json_keep(scratch, json_pack("{ss}", "key", pair.secret.text)));
}

status key_file_read(const char *path, curve_pair *pair) {
    SCRATCH(scratch);
    json_t *content;
    curve_key secret;
    TRY(secret_file_read(scratch, path, &content));
    TRY_AT(curve_key_read(json_string_value(json_object_get(content, "key")), &secret), "%s", path);
    *pair = curve_pair_of(secret);
    return OK;
}

static void end_context(void *context) {
    while (zmq_ctx_term(context) != 0 && errno == EINTR)
        continue;
}

void *curve_context(arena *memory) {
    void *context = zmq_ctx_new();
    arena_defer(memory, end_context, context);
    return context;
}

static span span_of_part(zmq_msg_t *part) {
    return (span){zmq_msg_data(part), zmq_msg_size(part)};
}

static bool admits(curve_gate *self, zmq_msg_t *request, curve_key *client) {
    if (!span_equal(span_of_part(&request[MECHANISM]), span_of("CURVE")) ||
        zmq_msg_size(&request[CLIENT_KEY]) != KEY_BYTES)
        return false;
    zmq_z85_encode(client->text, zmq_msg_data(&request[CLIENT_KEY]), KEY_BYTES);
    bool listed = false;
    pthread_mutex_lock(&self->lock);
    for (int i = 0; i < self->guest_count; i++)
        listed |= span_equal(span_of_part(&request[DOMAIN]), span_of(self->guests[i].domain)) &&
                  same(client->text, self->guests[i].client.text);
    pthread_mutex_unlock(&self->lock);
    return listed;
}

static void answer(curve_gate *self, zmq_msg_t *request) {
    curve_key client;
    bool admitted = admits(self, request, &client);
    span reply[] = {
        span_of("1.0"), span_of_part(&request[REQUEST]),      span_of(admitted ? "200" : "400"),
        span_of(""),    span_of(admitted ? client.text : ""), span_of("")};
    for (int i = 0; i < COUNT_OF(reply); i++)
        zmq_send(self->socket, reply[i].start, reply[i].length,
                 i + 1 < COUNT_OF(reply) ? ZMQ_SNDMORE : 0);
}

/* False once the context is shut down. */
static bool take_request(curve_gate *self, zmq_msg_t *request) {
    for (int count = 0;;) {
        zmq_msg_t *part = &request[count < REQUEST_PARTS ? count : REQUEST_PARTS - 1];
        if (zmq_msg_recv(part, self->socket, 0) < 0) {
            if (errno != EINTR)
                return false;
        } else if (zmq_msg_more(part)) {
            count++;
        } else {
            return true;
        }
    }
}

static void *keep_gate(void *thing) {
    curve_gate *self = thing;
    zmq_msg_t request[REQUEST_PARTS];
    for (int i = 0; i < REQUEST_PARTS; i++)
        zmq_msg_init(&request[i]);
    while (take_request(self, request))
        answer(self, request);
    for (int i = 0; i < REQUEST_PARTS; i++)
        zmq_msg_close(&request[i]);
    zmq_close(self->socket);
    return NULL;
}

static void join_gate(void *thing) {
    curve_gate *self = thing;
    pthread_join(self->thread, NULL);
}

static void shut_down(void *context) {
    zmq_ctx_shutdown(context);
}

status curve_gate_open(arena *memory, void *context, curve_gate **result) {
    curve_gate *self = *result = NEW(memory, curve_gate, 1);
    *self = (curve_gate){.memory = memory,
                         .socket = zmq_socket(context, ZMQ_REP),
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    if (zmq_bind(self->socket, "inproc://zeromq.zap.01") != 0 ||
        pthread_create(&self->thread, NULL, keep_gate, self) != 0) {
        status outcome = fail("cannot start checking keys: %s", zmq_strerror(errno));
        zmq_close(self->socket);
        return outcome;
    }
    arena_defer(memory, join_gate, self);
    arena_defer(memory, shut_down, context);
    return OK;
}

static status set_text(void *socket, int name, const char *text) {
    if (zmq_setsockopt(socket, name, text, strlen(text)) != 0)
        return fail("cannot encrypt with CURVE: %s", zmq_strerror(errno));
    return OK;
}

status curve_serve(curve_gate *gate, void *socket, const curve_pair *own, const curve_key *allowed,
                   int count) {
    const char *domain = text_format(gate->memory, "%d", gate->server_count++);
    pthread_mutex_lock(&gate->lock);
    for (int i = 0; i < count; i++)
        PUSH(gate->memory, gate->guests, gate->guest_count) = (guest){domain, allowed[i]};
    pthread_mutex_unlock(&gate->lock);
    socket_set(socket, ZMQ_CURVE_SERVER, true);
    TRY(set_text(socket, ZMQ_CURVE_SECRETKEY, own->secret.text));
    return set_text(socket, ZMQ_ZAP_DOMAIN, domain);
}

status curve_dial(void *socket, const curve_pair *own, curve_key server) {
    TRY(set_text(socket, ZMQ_CURVE_SERVERKEY, server.text));
    TRY(set_text(socket, ZMQ_CURVE_PUBLICKEY, own->public.text));
    return set_text(socket, ZMQ_CURVE_SECRETKEY, own->secret.text);
}
