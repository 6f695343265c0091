/* What a window's baskets say about each item. */
#pragma once

#include "filters/models/stack/baskets.h"

/* Demand is the share of baskets that hold an item, with a basket's weight halving every so many
 * days. A floor is added to it, so that ratios of two small demands stay near 1. */
typedef enum {
    TREND_DEMAND,  /* at a half-life of 14 days */
    TREND_RISE,    /* that, over demand at 60 days */
    TREND_SPURT,   /* demand at 4 days, over that at 14 */
    TREND_REACH,   /* as TREND_RISE, of buyers, each weighed by their latest purchase */
    TREND_SEASON,  /* demand in the coming 30 days a year ago, over demand now */
    TREND_SILENCE, /* days since it was last sold, times demand at 60 days: high once withdrawn */
    TREND_AGE,     /* days since it was first sold; NaN if that may have been before the window */
    TREND_LOYALTY, /* how often it is in the next basket too, over what is usual for its buyers */
    TREND_RETURN,  /* its earlier buyers' purchases in the last 14 days, over what was expected */
    TREND_FOCUS,   /* the mean of 1 / size over its baskets */
    TREND_FEATURES,
    /* The rest serve other features. */
    TREND_AMOUNT = TREND_FEATURES, /* the mean of log(1 + amount) */
    TREND_APPEAL,                  /* what a user's purchases of it promise for the next period */
    TREND_OUTLOOK,                 /* orders the items that are proposed to everyone */
    TREND_COLUMNS,
} trend;

/* The ages that are the coming 30 days of a year ago, and the least window that has enough of them.
 */
enum { SEASON_START = 365, SEASON_END = 336, SEASON_WINDOW = 351 };

static inline bool is_last_season(int32_t age) {
    return age >= SEASON_END && age <= SEASON_START;
}

/* [TREND_FEATURES] */
extern const char *const trend_names[];

/* Uses threads. trends: [items, TREND_COLUMNS] */
void trends_measure(const diaries *taken, int32_t items, int32_t today, int32_t oldest,
                    float *trends);
