/* One way to own memory: every block belongs to an arena, and goes when the arena does.
 *
 * Blocks are zeroed and aligned to 64 bytes. Large ones come straight from the kernel, so pages
 * cost nothing until touched and go back when freed. An allocation never fails: the process ends
 * with a message. Call `memory_require` first where the size depends on the user's data.
 * One arena serves one thread at a time. */
#pragma once

#include "pipes/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct arena arena;

/* A child goes with its parent at the latest. `parent` may be NULL. */
arena *arena_new(arena *parent);
void arena_destroy(arena *self);
void arena_clear(arena *self);
/* Calls `release(thing)` when the arena is cleared, latest first. */
void arena_defer(arena *self, void (*release)(void *), void *thing);

void *arena_alloc(arena *self, size_t count, size_t size);
void *arena_copy(arena *self, const void *data, size_t bytes);
/* Keeps the contents; added bytes are zero. `block` may be NULL. */
void *arena_resize(arena *self, void *block, size_t count, size_t size);
/* As arena_resize, but only grows, and by doubling. */
void *arena_reserve(arena *self, void *block, size_t count, size_t size);
/* Gives a block back early. `block` may be NULL. */
void arena_free(void *block);

/* For a process that is about to do the same work many times: from now on, blocks of a few
 * megabytes are reused, which is several times quicker than fresh pages for each. */
void arena_recycle(void);

#define NEW(memory, type, count) ((type *)arena_alloc(memory, (size_t)(count), sizeof(type)))

/* Grows `array` by one element, and is that element: `PUSH(memory, names, count) = "x";` */
#define PUSH(memory, array, count)                                                                 \
    (*((array) = arena_reserve(memory, (void *)(array), (size_t)(count) + 1,                       \
                               sizeof(__typeof__(*(array)))),                                      \
       &(array)[(count)++]))

/* Declares an arena that lasts until the end of the enclosing block. */
#define SCRATCH(name) arena *(name) __attribute__((cleanup(arena_leave))) = arena_new(NULL)
void arena_leave(arena **self);

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Bytes that this process can still take, within the machine's and its container's limits. */
int64_t memory_available(void);
/* Bytes that it holds now. */
int64_t memory_resident(void);
/* Refuses with "<what> needs 12.3 GB of memory, and 4.0 GB is free". */
status memory_require(double bytes, const char *what);
