/* Blocks that are lent out again and again. The one given back last goes out first, while it is
 * still in the cache. Sizes are rounded up to a power of two; pages never touched cost nothing. */
#pragma once

#include "pipes/arena.h"

enum { POOL_SIZES = 64 };

typedef struct {
    arena *memory;
    struct pool_block *all;
    struct pool_block *idle[POOL_SIZES];
    int64_t made; /* blocks */
} pool;

/* Aligned to 64 bytes, and not zeroed. */
void *pool_take(pool *self, size_t bytes);
/* `block` may be NULL. */
void pool_give(pool *self, void *block);
/* Gives back every block that is out, except those spared since the last call. */
void pool_give_all(pool *self);
void pool_spare(void *block);
