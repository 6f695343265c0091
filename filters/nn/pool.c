#include "filters/nn/pool.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <string.h>

enum { LEAST_POWER = 8 };

/* Stands before each block. */
typedef struct pool_block {
    alignas(64) struct pool_block *next;
    struct pool_block *next_idle;
    int power;
    bool spared;
} pool_block;

void *pool_take(pool *self, size_t bytes) {
    int power = bytes <= 1U << LEAST_POWER ? LEAST_POWER : 64 - __builtin_clzll(bytes - 1);
    pool_block *block = self->idle[power];
    if (block) {
        self->idle[power] = block->next_idle;
    } else {
        block = arena_alloc(self->memory, 1, sizeof(pool_block) + ((size_t)1 << power));
        *block = (pool_block){.next = self->all, .power = power};
        self->all = block;
        self->made++;
        ASAN_POISON_MEMORY_REGION(block + 1, (size_t)1 << power);
    }
    ASAN_UNPOISON_MEMORY_REGION(block + 1, bytes);
    return block + 1;
}

void pool_give(pool *self, void *block) {
    if (!block)
        return;
    pool_block *own = (pool_block *)block - 1;
    ASAN_POISON_MEMORY_REGION(block, (size_t)1 << own->power);
    own->next_idle = self->idle[own->power];
    self->idle[own->power] = own;
}

void pool_spare(void *block) {
    ((pool_block *)block - 1)->spared = true;
}

/* The lists are made anew, so that each step gets the same blocks for the same purposes. Otherwise
 * every block would in time have as many pages touched as the largest use of its size. */
void pool_give_all(pool *self) {
    memset(self->idle, 0, sizeof self->idle);
    for (pool_block *each = self->all; each; each = each->next) {
        if (!each->spared)
            pool_give(self, each + 1);
        each->spared = false;
    }
}
