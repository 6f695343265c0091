/* Dated histories: what each user took, and on which days. */
#pragma once

#include "filters/models/histories.h"

/* One entry for each user, item and day, in that order. */
typedef struct {
    int32_t users;
    int64_t *starts; /* [users + 1] */
    int32_t *items;  /* [entries] */
    int32_t *days;   /* [entries]: since 1970, in UTC */
    float *amounts;  /* [entries]: the day's total value, such as a quantity; NULL without values */
} diaries;

/* Leaves out rows that lack a user, an item or a time; a missing value is 1. There are times, and
 * fewer than 2^31 rows. Uses threads. */
diaries diaries_from(arena *memory, const events *rows, int32_t users);

/* Stores the branch `name`, without copying. */
void diaries_put(parts *tree, const char *name, const diaries *self);
/* Refuses anything but well-formed diaries of so many users and items. */
status diaries_get(const parts *tree, const char *name, int32_t users, int32_t items,
                   diaries *found);
