/* Reading events a user at a time. */
#pragma once

#include "filters/math/groups.h"
#include "filters/models/histories.h"

#include <sys/param.h>

/* The row at a place in `by_user`. A user's rows lie scattered, so later ones are fetched early. */
static inline int32_t events_row_at(const events *self, const groups *by_user, int32_t at) {
    enum { AHEAD = 24 };
    int32_t coming = by_user->rows[MIN((int64_t)at + AHEAD, by_user->starts[by_user->count] - 1)];
    __builtin_prefetch(self->items + coming);
    if (self->values)
        __builtin_prefetch(self->values + coming);
    if (self->times)
        __builtin_prefetch(self->times + coming);
    return by_user->rows[at];
}
