#include "pipes/arena.h"

#include <malloc.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 64, HUGE_FROM = 4 << 20 };

/* Blocks of this size or more are mapped. Others are aligned by hand, since memalign is several
 * times slower than malloc. AddressSanitizer guards only the heap, and only a block's true end. */
#ifdef __SANITIZE_ADDRESS__
static atomic_size_t mapped_from = SIZE_MAX;
#define HEAP_BLOCK(bytes) memalign(ALIGNMENT, bytes)
#else
static atomic_size_t mapped_from = 256 << 10;
#define HEAP_BLOCK(bytes) malloc((bytes) + ALIGNMENT - 1)
#endif

/* Stands before each block, and links an arena's blocks in a ring. */
typedef struct header {
    alignas(ALIGNMENT) struct header *older;
    struct header *newer;
    size_t bytes;
    void *heap;              /* what to free; NULL if it is mapped */
    void (*release)(void *); /* called with `thing` when the block goes */
    void *thing;
} header;

struct arena {
    header ring;
};

static _Noreturn void out_of_memory(double bytes) {
    fprintf(stderr, "sluice: out of memory, asking for %.0f MB\n", bytes / 1e6);
    _exit(FAILED);
}

static size_t product(size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
        out_of_memory((double)count * (double)size);
    return bytes;
}

static header *checked_mapping(void *mapping, size_t bytes) {
    if (mapping == MAP_FAILED)
        out_of_memory((double)bytes);
    if (bytes >= HUGE_FROM)
        madvise(mapping, sizeof(header) + bytes, MADV_HUGEPAGE);
    return mapping;
}

void arena_recycle(void) {
    if (mapped_from >= HUGE_FROM)
        return;
    mapped_from = HUGE_FROM;
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_FROM);
    mallopt(M_TRIM_THRESHOLD, 8 * HUGE_FROM);
}

/* Zeros, but for the first `filled` bytes, which the caller is about to write. */
static header *take(size_t bytes, size_t filled) {
    size_t whole = sizeof(header) + bytes;
    if (bytes >= mapped_from)
        return checked_mapping(
            mmap(NULL, whole, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), bytes);
    char *heap = HEAP_BLOCK(whole);
    if (!heap)
        out_of_memory((double)bytes);
    header *block = (header *)(heap + -(uintptr_t)heap % ALIGNMENT);
    *block = (header){.heap = heap};
    memset((char *)(block + 1) + filled, 0, bytes - filled);
    return block;
}

static void give_back(header *block) {
    if (block->heap)
        free(block->heap);
    else
        munmap(block, sizeof(header) + block->bytes);
}

static void *link_in(header *block, size_t bytes) {
    block->bytes = bytes;
    block->older->newer = block;
    block->newer->older = block;
    return block + 1;
}

static void clear_child(void *child) {
    arena_clear(child);
}

arena *arena_new(arena *parent) {
    header *block;
    if (parent) {
        block = (header *)arena_alloc(parent, 1, sizeof(arena)) - 1;
    } else {
        block = take(sizeof(arena), 0);
        block->older = block->newer = block;
        block->bytes = sizeof(arena);
    }
    arena *self = (arena *)(block + 1);
    self->ring.older = self->ring.newer = &self->ring;
    block->release = clear_child;
    block->thing = self;
    return self;
}

void arena_destroy(arena *self) {
    arena_free(self);
}

void arena_leave(arena **self) {
    arena_destroy(*self);
}

/* The block is already out of its ring. */
static void discard(header *block) {
    if (block->release)
        block->release(block->thing);
    give_back(block);
}

void arena_clear(arena *self) {
    while (self->ring.older != &self->ring) {
        header *newest = self->ring.older;
        self->ring.older = newest->older;
        self->ring.older->newer = &self->ring;
        discard(newest);
    }
}

void arena_defer(arena *self, void (*release)(void *), void *thing) {
    header *block = (header *)arena_alloc(self, 0, 0) - 1;
    block->release = release;
    block->thing = thing;
}

static void *add_block(arena *self, size_t bytes, size_t filled) {
    header *block = take(bytes, filled);
    block->older = self->ring.older;
    block->newer = &self->ring;
    return link_in(block, bytes);
}

void *arena_alloc(arena *self, size_t count, size_t size) {
    return add_block(self, product(count, size), 0);
}

void *arena_copy(arena *self, const void *data, size_t bytes) {
    void *copy = add_block(self, product(bytes, 1), bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

void *arena_resize(arena *self, void *block, size_t count, size_t size) {
    if (!block)
        return arena_alloc(self, count, size);
    header *old = (header *)block - 1;
    size_t bytes = product(count, size);
    if (!old->heap && bytes >= old->bytes) {
        void *moved =
            mremap(old, sizeof(header) + old->bytes, sizeof(header) + bytes, MREMAP_MAYMOVE);
        return link_in(checked_mapping(moved, bytes), bytes);
    }
    size_t kept = bytes < old->bytes ? bytes : old->bytes;
    header *fresh = take(bytes, kept);
    void *heap = fresh->heap;
    memcpy(fresh, old, sizeof(header) + kept);
    fresh->heap = heap;
    give_back(old);
    return link_in(fresh, bytes);
}

void *arena_reserve(arena *self, void *block, size_t count, size_t size) {
    size_t bytes = product(count, size);
    size_t held = block ? ((header *)block - 1)->bytes : 0;
    if (block && held >= bytes)
        return block;
    return arena_resize(self, block, bytes > 2 * held ? bytes : 2 * held, 1);
}

void arena_free(void *block) {
    if (!block)
        return;
    header *own = (header *)block - 1;
    own->older->newer = own->newer;
    own->newer->older = own->older;
    discard(own);
}
