/* Random names and secrets, and the API key. */
#pragma once

#include "pipes/text.h"

/* Call it once before the rest. */
status secrets_start(void);

/* `bytes` random bytes, at most 32, in hexadecimal. */
span secret_new(arena *memory, size_t bytes);

/* BLAKE2b-256 in hexadecimal: what is kept of a secret. */
typedef struct {
    char text[65];
} digest;

digest digest_of(span secret);
/* Takes the same time wherever they differ. */
bool digest_equal(const digest *left, const digest *right);

/* Reads the key in the file, after making one if there is no file. Refuses a file that others may
 * read, and a key that is too short. */
status api_key_load(const char *path, digest *key);
