/* Which name an item's rows most often give it. Items and names are codes. */
#pragma once

#include "pipes/dictionary.h"

/* Counts each distinct pair of an item and a name, in order of first appearance. */
typedef struct {
    arena *memory;
    dictionary *pairs;
    int64_t *counts; /* [pairs->count] */
} votes;

typedef struct {
    int32_t name;     /* of equally frequent ones, the first; NO_CODE if there is none */
    int64_t agreeing; /* rows that have it */
    int64_t rows;     /* that have any */
} verdict;

votes votes_new(arena *memory);
/* Passes over a row that lacks either. */
void votes_add(votes *self, int32_t item, int32_t name);
/* Gives [items]. */
verdict *votes_decide(const votes *self, int64_t items);
