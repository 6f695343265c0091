/* What a user's own diary says: about each item in it, and about the user. */
#pragma once

#include "filters/models/stack/trends.h"

typedef enum {
    REPEAT_PROMISE,   /* a rule of thumb for the chance of a repeat; 0 if it was never bought */
    REPEAT_STANDING,  /* that, over the user's highest */
    REPEAT_PURCHASES, /* days on which it was bought */
    REPEAT_RECENCY,   /* the age of the last of them */
    REPEAT_DUE,       /* the time from then to the middle of next month, over the mean gap */
    REPEAT_SEASON,    /* purchases in the coming 30 days a year ago */
    /* The rest need amounts, and all but the last compare means of log(1 + amount). */
    REPEAT_BULK,    /* the user's against everyone's */
    REPEAT_FAVOUR,  /* that, less its mean over the user's items */
    REPEAT_STOCKED, /* the last purchase against the user's mean: high after stocking up */
    REPEAT_PORTION, /* the item's share of the user's total amount */
    REPEAT_FEATURES,
    REPEAT_WITHOUT_AMOUNTS = REPEAT_BULK,
} repeat_feature;

enum { ACTIVITY_BASKETS, ACTIVITY_RECENCY, ACTIVITY_SIZE, ACTIVITY_REPEATS, ACTIVITY_FEATURES };

extern const char *const repeat_names[];   /* [REPEAT_FEATURES] */
extern const char *const activity_names[]; /* [ACTIVITY_FEATURES] */

typedef struct {
    baskets own;
    const float *trends; /* [all items, TREND_COLUMNS] */
    int32_t count;
    int32_t *items;  /* [count], ascending */
    int64_t *starts; /* [count + 1]: each item's entries in the diary */
    float *promises; /* [count] */
    float highest_promise;
} repeats;

/* Takes time for the user's entries, and for each day of the window. */
repeats repeats_read(arena *memory, baskets own, const float *trends);

/* Writes the first `width` features for each of the items, in rows `stride` floats apart. */
void repeats_describe(const repeats *self, const int32_t *items, int32_t count, int width,
                      float *features, int64_t stride);
/* features: [ACTIVITY_FEATURES] */
void repeats_activity(const repeats *self, float *features);
