/* A stack's built-in features: what one window of dated rows says about a user and an item.
 *
 * What is learned goes straight into parts and is read from there, so training, scoring and a
 * history supplied with a query all run the same code. */
#pragma once

#include "filters/models/stack/attributes.h"

/* Groups of features, as bits. */
typedef enum {
    HABITS_HISTORY = 1 << 0,  /* the pair's purchases in each month of the window */
    HABITS_REPEATS = 1 << 1,  /* how often, how lately and how regularly the user took the item */
    HABITS_TRENDS = 1 << 2,   /* the item's buyers, trend and season */
    HABITS_ACTIVITY = 1 << 3, /* how much and how lately the user buys */
} habit_group;

/* "history", "repeats", "trends", "activity", NULL */
extern const char *const habit_group_names[];
/* Refuses an unknown name, with a suggestion. */
status habits_groups(const text_list *names, unsigned *groups);

typedef struct {
    unsigned groups;
    const diaries *taken; /* the window's rows; none is at or after the cut-off */
    int32_t items;
    int64_t cutoff; /* microseconds: when the window ends and the period to predict starts */
    int32_t months; /* columns of HABITS_HISTORY: the same for every window of one learner */
    /* Attributes: row r describes user or item r, and every column is used. NULL for none. */
    const table *user_attributes;
    const table *item_attributes;
} habit_window;

typedef struct habits habits;

/* The names in `saved` are a stored format. The diaries are not stored. Uses threads. */
status habits_fit(const habit_window *window, parts *saved);
/* The parts may come from any file, and must last as long as `memory`. */
status habits_load(arena *memory, const parts *saved, int32_t users, int32_t items,
                   const habits **loaded);

/* The columns, which are the same for windows with the same groups, months and attributes. */
text_list habits_names(const habits *self);
/* As a model's `profile`. */
const table *habits_profile(const habits *self);

/* The next two are safe to call from several threads, and start none. */

/* Marks the user's `own` likeliest repeats and the `popular` likeliest items of anyone's, by trend
 * and season. Other marks are left alone. wanted: [items] */
void habits_propose(const habits *self, arena *scratch, shopper who, int32_t own, int32_t popular,
                    uint8_t *wanted);

/* Writes a row of features for each item, `stride` floats apart. A row does not depend on the other
 * items. What is undefined, such as the days since a purchase that never happened, is NaN.
 * items: [count], in any order; NO_CODE for one that the window lacks */
void habits_describe(const habits *self, arena *scratch, shopper who, const int32_t *items,
                     int32_t count, float *features, int64_t stride);
