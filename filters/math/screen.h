/* Exact top-k by dot product, without computing most of the products in floats. */
#pragma once

#include "filters/math/matrix.h"
#include "filters/math/shortlist.h"

/* The limits on items and queries, within which no product overflows. */
enum { WIDEST_SCREEN = 16384 };
#define LARGEST_SCREENED 1e15F

typedef struct screen screen;

/* `items` must outlive it. No score exceeds `ceiling`, which may be infinite. */
screen *screen_new(arena *memory, const matrix *items, float ceiling);

/* The score of one pair. query: [width] */
float screen_score(const screen *self, const float *query, int32_t item);

/* Leaves each list as if it had been offered every item's screen_score. Starts no threads.
 * queries: [count] of [width], or NULL to leave that list alone; lists: [count] */
void screen_rank(const screen *self, arena *scratch, const float *const *queries, int32_t count,
                 shortlist *lists);

/* A pair's score with a bonus added. With no query, it is the bonus, and `self` may be NULL. */
static inline float screen_raised_score(const screen *self, const float *query, int32_t item,
                                        float bonus) {
    return query ? screen_score(self, query, item) + bonus : bonus;
}

/* Leaves each list as if it had been offered every screen_raised_score that is not 0. It is quick
 * while few bonuses are large. Starts no threads. queries, lists: [count];
 * bonuses: [items, RAISED_QUERIES or 1], a column for each query, which it spoils */
enum { RAISED_QUERIES = 32 };
void screen_rank_raised(const screen *self, arena *scratch, const float *const *queries,
                        int32_t count, matrix *bonuses, shortlist *lists);
