/* Users as vectors. Each depends on that user's history alone, so nothing is fitted, and a new
 * user is treated as a known one. Neither function starts threads. */
#pragma once

#include "filters/math/points.h"

typedef struct {
    bool centre; /* take the user's mean from each of their values, so that dislikes are negative */
    bool unit;   /* scale each vector to length 1, unless it is all zeros */
} taste_settings;

/* [users, items]: the ratings themselves. Shares all but the values with `taken`. Given the
 * transpose, it makes items' vectors. */
sparse tastes_from_ratings(arena *memory, const sparse *taken, taste_settings with);
/* [users, items->width]: sum(w v) / sum(|w|), over the vectors v of a user's items, where w are
 * the values of `taken`. items: [taken->columns, width] */
sparse tastes_from_items(arena *memory, const sparse *taken, const points *items,
                         taste_settings with);
