/* Variety: three items that are bought together hit or miss together, so a list that wants one hit
 * does better to spread its bets. */
#pragma once

#include "filters/math/shortlist.h"
#include "filters/models/stack/diaries.h"

enum { LEADERS = 3 };

/* [items, items]: the items that most often share a basket (a user's day) with each, and how
 * often, as a cosine from 0 to 1. Uses threads. */
sparse variety_companions(arena *memory, const diaries *taken, int32_t items, int64_t cutoff);

/* The best LEADERS of a user's candidates, before any discount. */
typedef struct {
    int32_t count;
    scored best[LEADERS];
} leaders;

/* items, chances: [count] */
leaders variety_leaders(const int32_t *items, const float *chances, int32_t count);

/* The chance, times 1 - strength * cosine for each leader that is ahead of the item. The result
 * depends on the user's leaders, and not on what else is being scored. strength: 0 to 1 */
float variety_discount(const sparse *companions, const leaders *ahead, float strength, int32_t item,
                       float chance);
