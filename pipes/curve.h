/* Keys, and the CURVE encryption that every socket between machines has.
 *
 * CURVE alone lets in any client that knows the server's public key, so a server is always made
 * through a gate, which admits only the clients on its list. */
#pragma once

#include "pipes/text.h"

#include <jansson.h>

/* In ZeroMQ's Z85. */
typedef struct {
    char text[41];
} curve_key;

typedef struct {
    curve_key public, secret;
} curve_pair;

curve_pair curve_pair_new(void);
curve_pair curve_pair_of(curve_key secret);
/* Refuses anything but a key, without showing it. `text` may be NULL. */
status curve_key_read(const char *text, curve_key *key);

/* A JSON object in a new file that only its owner can read. */
status secret_file_write(const char *path, json_t *content);
/* Refuses a file that others can read or write. No message quotes from it. */
status secret_file_read(arena *memory, const char *path, json_t **content);

/* The file that `sluice key` makes. */
status key_file_write(const char *path);
status key_file_read(const char *path, curve_pair *pair);

/* A ZeroMQ context that ends with the arena. Close its sockets first. */
void *curve_context(arena *memory);

/* A thread that answers a context's ZAP requests. One for each context, in the same arena. */
typedef struct curve_gate curve_gate;
status curve_gate_open(arena *memory, void *context, curve_gate **result);

/* Call before binding. Each message then has its client's public key as the property "User-Id". */
status curve_serve(curve_gate *gate, void *socket, const curve_pair *own, const curve_key *allowed,
                   int count);
/* Call before connecting. */
status curve_dial(void *socket, const curve_pair *own, curve_key server);

void socket_set(void *socket, int name, int value);
