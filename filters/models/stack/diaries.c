#include "filters/models/stack/diaries.h"

#include "filters/math/calendar.h"
#include "filters/math/sort.h"
#include "filters/models/by_user.h"

#include <float.h>
#include <math.h>

/* Every time's day lies within this many of 1970, so that differences of days fit in 32 bits. */
enum { FARTHEST_DAY = 1 << 27 };

/* Sorts one user's rows and merges them into entries, at their place in `by_user`. Gives their
 * number. */
static int32_t write_diary(diaries *self, const events *rows, const groups *by_user, int32_t user,
                           keyed_row *order) {
    int64_t first = by_user->starts[user];
    int32_t count = by_user->starts[user + 1] - by_user->starts[user];
    int32_t usable = 0;
    for (int32_t at = 0; at < count; at++) {
        int32_t row = events_row_at(rows, by_user, (int32_t)first + at);
        if (rows->items[row] != NO_CODE && rows->times[row] != NO_INTEGER) {
            int64_t key =
                (int64_t)rows->items[row] * 2 * FARTHEST_DAY + calendar_day(rows->times[row]);
            order[usable++] = (keyed_row){key, row};
        }
    }
    sort_rows(order, order + count, usable);
    int64_t entry = first - 1;
    double total = 0;
    for (int32_t at = 0; at < usable; at++) {
        int32_t row = order[at].row;
        if (at == 0 || order[at].key != order[at - 1].key) {
            self->items[++entry] = rows->items[row];
            self->days[entry] = (int32_t)calendar_day(rows->times[row]);
            total = 0;
        }
        if (self->amounts) {
            total += isnan(rows->values[row]) ? 1 : rows->values[row];
            self->amounts[entry] = total > FLT_MAX ? FLT_MAX : total > 0 ? (float)total : 0;
        }
    }
    return (int32_t)(entry + 1 - first);
}

/* Closes the gaps that merging left. On entry, starts[u + 1] is the length of user u's diary. */
static void close_up(arena *memory, diaries *self, const int32_t *written_at) {
    for (int32_t user = 0; user < self->users; user++) {
        int64_t to = self->starts[user];
        size_t length = (size_t)self->starts[user + 1];
        memmove(self->items + to, self->items + written_at[user], length * sizeof(int32_t));
        memmove(self->days + to, self->days + written_at[user], length * sizeof(int32_t));
        if (self->amounts)
            memmove(self->amounts + to, self->amounts + written_at[user], length * sizeof(float));
        self->starts[user + 1] += to;
    }
    size_t entries = (size_t)self->starts[self->users];
    if (entries > (size_t)written_at[self->users] / 8 * 7) /* a copy would free too little */
        return;
    self->items = arena_resize(memory, self->items, entries, sizeof(int32_t));
    self->days = arena_resize(memory, self->days, entries, sizeof(int32_t));
    if (self->amounts)
        self->amounts = arena_resize(memory, self->amounts, entries, sizeof(float));
}

diaries diaries_from(arena *memory, const events *rows, int32_t users) {
    SCRATCH(scratch);
    groups by_user = groups_by_code(scratch, rows->users, rows->count, users);
    diaries self = {
        .users = users,
        .starts = NEW(memory, int64_t, (int64_t)users + 1),
        .items = NEW(memory, int32_t, rows->count),
        .days = NEW(memory, int32_t, rows->count),
        .amounts = rows->values ? NEW(memory, float, rows->count) : NULL,
    };
#pragma omp parallel if (rows->count > 10000)
    {
        SCRATCH(own);
        keyed_row *order = NEW(own, keyed_row, 2 * (int64_t)by_user.largest);
#pragma omp for schedule(dynamic, 64)
        for (int32_t user = 0; user < users; user++)
            self.starts[user + 1] = write_diary(&self, rows, &by_user, user, order);
    }
    close_up(memory, &self, by_user.starts);
    return self;
}

void diaries_put(parts *tree, const char *name, const diaries *self) {
    parts *branch = parts_child(tree, name);
    shape entries = SHAPE(self->starts[self->users]);
    parts_put(branch, "starts", ELEMENT_I64, SHAPE((int64_t)self->users + 1), self->starts);
    parts_put(branch, "items", ELEMENT_I32, entries, self->items);
    parts_put(branch, "days", ELEMENT_I32, entries, self->days);
    if (self->amounts)
        parts_put(branch, "amounts", ELEMENT_F32, entries, self->amounts);
}

/* It has no branch, since none could be foreseen. */
static bool is_in_order(const diaries *self, int64_t first, int64_t end) {
    int faults = 0;
    for (int64_t at = first + 1; at < end; at++)
        faults |=
            (self->items[at] < self->items[at - 1]) |
            ((self->items[at] == self->items[at - 1]) & (self->days[at] <= self->days[at - 1]));
    return !faults;
}

static bool well_formed(const diaries *self, int64_t entries, int32_t items) {
    if (!sparse_starts_are_sound(self->starts, self->users, entries))
        return false;
    int faults = 0;
    for (int64_t at = 0; at < entries; at++)
        faults |= (self->items[at] < 0) | (self->items[at] >= items) |
                  (self->days[at] <= -FARTHEST_DAY) | (self->days[at] >= FARTHEST_DAY);
    for (int64_t at = 0; self->amounts && at < entries; at++)
        faults |= !((self->amounts[at] >= 0) & (self->amounts[at] <= FLT_MAX));
    for (int32_t user = 0; user < self->users; user++)
        faults |= !is_in_order(self, self->starts[user], self->starts[user + 1]);
    return !faults;
}

status diaries_get(const parts *tree, const char *name, int32_t users, int32_t items,
                   diaries *found) {
    const parts *branch = parts_child(tree, name);
    const tensor *starts;
    const tensor *taken;
    const tensor *days;
    const tensor *amounts = NULL;
    TRY(parts_get(branch, "starts", ELEMENT_I64, SHAPE((int64_t)users + 1), &starts));
    TRY(parts_get(branch, "items", ELEMENT_I32, SHAPE(ANY_LENGTH), &taken));
    TRY(parts_get(branch, "days", ELEMENT_I32, taken->shape, &days));
    if (parts_has(branch, "amounts"))
        TRY(parts_get(branch, "amounts", ELEMENT_F32, taken->shape, &amounts));
    *found =
        (diaries){users, starts->data, taken->data, days->data, amounts ? amounts->data : NULL};
    if (!well_formed(found, tensor_count(taken), items))
        return refuse("the part '%s' is not the dated histories of %d users and %d items", name,
                      users, items);
    return OK;
}
