/* The best few of many scored items. A higher score wins, then the lower item number, so the
 * result does not depend on the order of offers. Offer each item at most once. */
#pragma once

#include "filters/math/sparse.h"
#include "pipes/arena.h"

typedef struct {
    int32_t item;
    float score;
} scored;

typedef struct {
    /* A score below this cannot get in: -INFINITY until the list is full, then its worst score.
     * It never falls. A list that wants nothing has INFINITY. */
    float bar;
    int32_t count;
    int32_t capacity;
    scored *entries; /* [capacity], in no useful order until shortlist_sort */

    /* Items that are turned away, whatever their score. */
    const int32_t *excluded; /* [excluded_count], ascending */
    int32_t excluded_count;
    const uint8_t *denied; /* [items], or NULL */
} shortlist;

/* An empty list that excludes nothing, in the caller's entries: [capacity] */
shortlist shortlist_over(scored *entries, int32_t capacity);
/* [count] such lists, with entries of their own. */
shortlist *shortlists_new(arena *memory, int32_t count, int32_t capacity);
/* Makes it turn away the columns of this row. */
void shortlist_exclude(shortlist *self, const sparse *items, int32_t row);
bool shortlist_allows(const shortlist *self, int32_t item);

/* The slow half of shortlist_offer, for a score that reaches the bar. */
void shortlist_admit(shortlist *self, int32_t item, float score);

/* NaN never gets in. */
static inline void shortlist_offer(shortlist *self, int32_t item, float score) {
    if (score >= self->bar)
        shortlist_admit(self, item, score);
}

/* Offers the items first .. first + count), with vector instructions. scores: [count] */
void shortlist_offer_range(shortlist *self, int32_t first, const float *scores, int32_t count);

/* Puts the entries in order, best first. The list takes no offers after this. */
void shortlist_sort(shortlist *self);

/* [count]: every position of `scores`, in the order that a list would give them. No NaN. */
int32_t *best_first(arena *memory, const float *scores, int32_t count);
