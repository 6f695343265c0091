/* One user's diary read as baskets: all that the user took on one day. */
#pragma once

#include "filters/math/calendar.h"
#include "filters/models/stack/diaries.h"

/* A day's age is how many days before the cut-off it lies, from 1. Older days count as this old. */
enum { LONGEST_AGE = 3660 };

typedef struct {
    int32_t age;
    int32_t size; /* entries */
} basket;

typedef struct {
    const diaries *taken;
    int32_t today;  /* the first day that is not before the cut-off */
    int32_t oldest; /* the greatest age */

    int32_t row;
    int32_t count;
    basket *list;     /* [count], the latest first */
    int32_t *back_at; /* [oldest + 1]: the place in `list` of the basket of each age */
} baskets;

/* Room for any one user's baskets. */
baskets baskets_new(arena *memory, const diaries *taken, int32_t today, int32_t oldest);
/* Replaces the contents with those of a row of the diaries. */
void baskets_read(baskets *self, int32_t row);

/* The first day that does not start before the cut-off. */
static inline int32_t first_day_from(int64_t cutoff) {
    return (int32_t)calendar_day(cutoff) + (cutoff % MICROSECONDS_PER_DAY != 0);
}

/* The greatest age in the diaries: from 1 to LONGEST_AGE. */
int32_t diaries_oldest(const diaries *taken, int32_t today);

static inline int32_t baskets_age(const baskets *self, int64_t entry) {
    int32_t age = self->today - self->taken->days[entry];
    return age < 1 ? 1 : age > self->oldest ? self->oldest : age;
}

/* How many of the user's baskets came after the one that holds an entry. */
static inline int32_t baskets_back(const baskets *self, int64_t entry) {
    return self->back_at[baskets_age(self, entry)];
}

/* Where the entries of the item at `first` end. */
static inline int64_t baskets_pair_end(const baskets *self, int64_t first) {
    const int32_t *items = self->taken->items;
    int64_t end = first + 1;
    while (end < self->taken->starts[self->row + 1] && items[end] == items[first])
        end++;
    return end;
}

/* Visits each item of the user's, whose entries are first .. end), the oldest first. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_PAIRS(first, end, own)                                                                 \
    for (int64_t first = (own)->taken->starts[(own)->row], end = 0;                                \
         (first) < (own)->taken->starts[(own)->row + 1] && ((end) = baskets_pair_end(own, first)); \
         (first) = (end))
// NOLINTEND(bugprone-macro-parentheses)
