/* Numbers below a limit, which are added in any order and taken out ascending, without a sort. */
#pragma once

#include "pipes/arena.h"

#include <stdint.h>

enum { SET_WORD_BITS = 64 };

typedef struct {
    uint64_t *words;   /* a bit for each number */
    uint64_t *summary; /* [length]: a bit for each word that has any, so most are never read */
    int32_t length;
} ordered_set;

ordered_set ordered_set_new(arena *memory, int32_t limit);

/* A number may be added again. */
static inline void ordered_set_add(const ordered_set *self, uint32_t number) {
    uint32_t word = number / SET_WORD_BITS;
    self->words[word] |= UINT64_C(1) << number % SET_WORD_BITS;
    self->summary[word / SET_WORD_BITS] |= UINT64_C(1) << word % SET_WORD_BITS;
}

/* Empties the set into `ascending`, and gives how many there were. */
int32_t ordered_set_drain(const ordered_set *self, int32_t *ascending);
