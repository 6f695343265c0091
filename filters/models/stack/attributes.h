/* Features from tables that describe users or items. Each means the same in every window.
 *
 * A column gives two. The first is its own value: a number as it is, a time as the days before the
 * cut-off, and a category as a hash of its name, which trees can split on. The second is how well
 * that suits the other side of the pair:
 *   an item's number     less its mean over the user's purchases
 *   an item's category   its share of the user's purchases
 *   a user's number      less its mean over the item's purchases
 *   a user's category    the item's share of that category's purchases */
#pragma once

#include "filters/models/stack/diaries.h"
#include "pipes/option.h"

typedef enum { OF_USERS, OF_ITEMS } attribute_side;

typedef struct {
    attribute_side side;
    int count;
    struct attribute *columns; /* [count] */
    text_list names;           /* of the features: two for each column */
    table *layout;             /* no rows, and those columns */
} attributes;

/* Row r of `described` is about user or item r; NULL gives no features. A time at or after the
 * cut-off was not known then, and counts as missing. */
void attributes_fit(const table *described, attribute_side side, const diaries *taken,
                    int32_t items, int64_t cutoff, parts *saved);
status attributes_load(arena *memory, const parts *saved, attribute_side side, int32_t users,
                       int32_t items, attributes *loaded);

/* Whom a question is about. */
typedef struct {
    const diaries *taken; /* the window's, or supplied ones with the window's item numbers */
    int32_t row;          /* in `taken` */
    int32_t user;         /* for attributes; NO_CODE for a stranger */
    /* One row that stands in for some of the user's attributes, or NULL; and the window's end. */
    const table *profile;
    int64_t cutoff;
} shopper;

/* Writes the features for each item, in rows `stride` floats apart. An item may be NO_CODE. */
void attributes_describe(const attributes *self, arena *scratch, shopper who, const int32_t *items,
                         int32_t count, float *features, int64_t stride);
