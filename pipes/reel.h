/* Frames on disk, each after its length as four little-endian bytes.
 *
 * A saved stream (a model, a cache entry) is the line "sluice\n", a whole stream of such frames,
 * and the checksum of all that. A spool is the frames alone, in a file without a name. */
#pragma once

#include "pipes/files.h"

typedef struct reel {
    arena *memory;
    const char *name;
    pending_file *saving;
    int file;
    int64_t read_at; /* set it back to read frames again */
    int64_t end;
    char *buffer;
} reel;

/* Refuses a file that is not a saved stream, or is damaged. */
status reel_open(arena *memory, const char *path, reel **result);
status reel_create(arena *memory, const char *path, reel **result);
status reel_spool(arena *memory, reel **result);

status reel_append(reel *self, span bytes);
/* The bytes last until the next read. */
status reel_read(reel *self, span *bytes);
/* Ends a reel from reel_create, and gives it its name. */
status reel_commit(reel *self);
