/* Numbers below a limit, which are added in any order and taken out ascending, without a sort.
 * Both take time for each number, and none for those that are absent. */
#pragma once

#include "pipes/arena.h"

#include <stdint.h>

enum { SET_WORD_BITS = 64, MOST_SET_LEVELS = 6 };

/* The first level has a bit for each number, and each other a bit for each word of the one before
 * that has any. The last is one word. */
typedef struct {
    uint64_t *levels[MOST_SET_LEVELS];
    int depth;
} ordered_set;

ordered_set ordered_set_new(arena *memory, int32_t limit);

/* A number may be added again. */
static inline void ordered_set_add(const ordered_set *self, uint32_t number) {
    for (int level = 0; level < self->depth; level++, number /= SET_WORD_BITS)
        self->levels[level][number / SET_WORD_BITS] |= UINT64_C(1) << number % SET_WORD_BITS;
}

/* Empties the set into `ascending`, and gives how many there were. */
int32_t ordered_set_drain(const ordered_set *self, int32_t *ascending);
