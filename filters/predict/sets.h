/* Sets of items that are candidates for a user, such as outfits: rows of user, set and item. */
#pragma once

#include "filters/math/groups.h"
#include "pipes/filter.h"

typedef struct {
    table *rows;
    const column *users;
    const column *names; /* as text */
    groups members;      /* the rows of each set; sets are numbered as they first appear */
    groups by_user;      /* the sets of each code in `users` */
} item_sets;

/* Refuses a row without a user, a set or an item. */
status sets_read(stage *self, const char *input, item_sets *sets);

static inline int32_t set_first_row(const item_sets *self, int32_t set) {
    return self->members.rows[self->members.starts[set]];
}

/* Puts the set and its user before the message of the error at hand. */
void set_blame(const item_sets *self, int32_t set);
