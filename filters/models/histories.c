#include "filters/models/histories.h"

#include "filters/math/ordered_set.h"
#include "filters/models/by_user.h"
#include "pipes/report.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

const char *const feedback_names[] = {"binary", "count", "rows", "rating", "auto", NULL};

static void leave_out(events *self, int64_t row, int64_t *tally) {
    self->users[row] = NO_CODE;
    self->items[row] = NO_CODE;
    (*tally)++;
}

static bool says_nothing(double value, feedback_kind kind, bool rated_only) {
    return isnan(value) ? rated_only : kind == FEEDBACK_COUNT && value <= 0;
}

static status refuse_huge(const events *self, int64_t row, feedback_kind kind, double value) {
    error_set("has a %s of %g, which is too large", feedback_names[kind], value);
    if (self->holders.followers) /* a share does not know where its rows stood */
        return refuse("a row %s", error_message());
    return refuse("row %s %s", text_count(row + 1).text, error_message());
}

static status screen_values(events *self, feedback_kind kind, bool rated_only) {
    int64_t not_positive = 0;
    int64_t missing = 0;
    for (int64_t row = 0; row < self->count; row++) {
        double value = self->values ? self->values[row] : NAN;
        if (self->users[row] == NO_CODE)
            continue;
        if (fabs(value) > FLT_MAX)
            return refuse_huge(self, row, kind, value);
        if (says_nothing(value, kind, rated_only))
            leave_out(self, row, isnan(value) ? &missing : &not_positive);
        else if (isnan(value))
            missing++;
    }
    missing = team_count(self->holders, missing);
    report_rows("skipped", team_count(self->holders, not_positive), "with a count of 0 or less");
    if (rated_only)
        report_rows("skipped", missing, "without a rating");
    else if (kind == FEEDBACK_RATING)
        report_rows("took", missing, "without a rating as liked");
    else
        report_rows("took", missing, "without a count as 1");
    return OK;
}

events events_over(const table *rows, feedback_kind kind, team holders) {
    bool valued = kind == FEEDBACK_COUNT || kind == FEEDBACK_RATING;
    const column *values = valued ? table_find(rows, feedback_names[kind]) : NULL;
    if (kind == FEEDBACK_COUNT && !values)
        values =
            table_find(rows, "rating"); /* a value column whose kind the reader could not tell */
    const column *times = table_find(rows, "time");
    return (events){
        .count = rows->rows,
        .users = table_find(rows, "user")->codes,
        .items = table_find(rows, "item")->codes,
        .values = values ? values->numbers : NULL,
        .times = times ? times->integers : NULL,
        .holders = holders,
    };
}

void events_detach(arena *memory, events *self) {
    size_t bytes = (size_t)self->count * sizeof(int32_t);
    self->users = arena_copy(memory, self->users, bytes);
    self->items = arena_copy(memory, self->items, bytes);
}

status events_screen(events *self, feedback_kind kind, bool rated_only) {
    TRY(groups_require(&(table){.rows = self->count}));
    int64_t nameless = 0;
    for (int64_t row = 0; row < self->count; row++)
        if (self->users[row] == NO_CODE || self->items[row] == NO_CODE)
            leave_out(self, row, &nameless);
    report_rows("skipped", team_count(self->holders, nameless), "without a user or an item");
    return self->values || kind == FEEDBACK_RATING ? screen_values(self, kind, rated_only) : OK;
}

status events_read(arena *memory, const table *rows, feedback_kind kind, bool rated_only,
                   events *found) {
    *found = events_over(rows, kind, ALONE);
    events_detach(memory, found);
    return events_screen(found, kind, rated_only);
}

events events_reread(arena *memory, const table *rows, feedback_kind kind, bool rated_only) {
    events found = events_over(rows, kind, ALONE);
    events_detach(memory, &found);
    int64_t left_out = 0;
    for (int64_t row = 0; row < found.count; row++)
        if (found.users[row] == NO_CODE || found.items[row] == NO_CODE ||
            says_nothing(found.values ? found.values[row] : NAN, kind, rated_only))
            leave_out(&found, row, &left_out);
    return found;
}

period events_period(const events *self) {
    period found = {INT64_MAX, NO_INTEGER};
    for (int64_t row = 0; self->times && row < self->count; row++) {
        if (self->users[row] != NO_CODE && self->times[row] != NO_INTEGER) {
            found.first = MIN(found.first, self->times[row]);
            found.last = MAX(found.last, self->times[row]);
        }
    }
    found.first = team_least(self->holders, found.first);
    found.last = team_greatest(self->holders, found.last);
    return found.last == NO_INTEGER ? (period){NO_INTEGER, NO_INTEGER} : found;
}

int64_t events_used(const events *self) {
    int64_t used = 0;
    for (int64_t row = 0; row < self->count; row++)
        used += self->users[row] != NO_CODE;
    return team_count(self->holders, used);
}

int64_t events_entry(const events *self, const sparse *seen, int64_t row) {
    if (self->users[row] == NO_CODE || self->items[row] == NO_CODE)
        return -1;
    return sparse_find(seen, self->users[row], self->items[row]);
}

/* Fills `seen` a user at a time. It starts with room for an entry for each row. */
typedef struct {
    const events *rows;
    const groups *by_user;
    ordered_set items; /* the present user's */
    sparse seen;
} merging;

static void list_items(const merging *self, int32_t user) {
    int64_t first = self->seen.starts[user];
    self->seen.starts[user + 1] =
        first + ordered_set_drain(&self->items, self->seen.indices + first);
}

static void add_counts(const merging *self) {
    SCRATCH(scratch);
    const events *rows = self->rows;
    const groups *by_user = self->by_user;
    const sparse *seen = &self->seen;
    double *totals = NEW(scratch, double, seen->columns); /* of one user */
    for (int32_t user = 0; user < seen->rows; user++) {
        for (int32_t at = by_user->starts[user]; at < by_user->starts[user + 1]; at++) {
            int32_t row = events_row_at(rows, by_user, at);
            int32_t item = rows->items[row];
            if (item == NO_CODE)
                continue;
            totals[item] += rows->values && !isnan(rows->values[row]) ? rows->values[row] : 1;
            ordered_set_add(&self->items, (uint32_t)item);
        }
        list_items(self, user);
        FOR_ENTRIES (at, seen, user) {
            double *total = &totals[seen->indices[at]];
            seen->values[at] = (float)MIN(MAX(*total, FLT_MIN), FLT_MAX);
            *total = 0;
        }
    }
}

static void choose_ratings(const merging *self, float unrated) {
    SCRATCH(scratch);
    const events *rows = self->rows;
    const groups *by_user = self->by_user;
    const sparse *seen = &self->seen;
    struct choice {
        int64_t time;
        float rating;
        bool rated;
    } *chosen = NEW(scratch, struct choice, seen->columns); /* of one user */
    for (int32_t user = 0; user < seen->rows; user++) {
        for (int32_t at = by_user->starts[user]; at < by_user->starts[user + 1]; at++) {
            int32_t row = events_row_at(rows, by_user, at);
            int32_t item = rows->items[row];
            if (item == NO_CODE)
                continue;
            ordered_set_add(&self->items, (uint32_t)item);
            struct choice offer = {rows->times ? rows->times[row] : NO_INTEGER,
                                   rows->values ? (float)rows->values[row] : NAN, true};
            struct choice *held = &chosen[item];
            if (!isnan(offer.rating) && (!held->rated || offer.time > held->time ||
                                         (offer.time == held->time && offer.rating > held->rating)))
                *held = offer;
        }
        list_items(self, user);
        FOR_ENTRIES (at, seen, user) {
            struct choice *held = &chosen[seen->indices[at]];
            seen->values[at] = held->rated ? held->rating : unrated;
            held->rated = false;
        }
    }
}

static sparse merge_values(arena *memory, const events *self, const groups *by_user,
                           feedback meaning, int32_t items) {
    SCRATCH(scratch);
    merging job = {
        self, by_user, ordered_set_new(scratch, items),
        sparse_new(memory, by_user->count, items, by_user->starts[by_user->count], true)};
    if (feedback_counts(meaning.kind))
        add_counts(&job);
    else
        choose_ratings(&job, (float)meaning.relevant_from);
    return job.seen;
}

static int64_t count_repeated(const events *self, const groups *by_user, int32_t items) {
    SCRATCH(scratch);
    struct {
        int64_t time;
        int32_t user; /* the last to take the item, from 1 */
        bool repeated;
    } *met = arena_alloc(scratch, (size_t)items, sizeof *met);
    int64_t repeated = 0;
    for (int32_t user = 0; user < by_user->count; user++) {
        for (int32_t at = by_user->starts[user]; at < by_user->starts[user + 1]; at++) {
            int32_t row = events_row_at(self, by_user, at);
            int32_t item = self->items[row];
            if (item == NO_CODE)
                continue;
            int64_t time = self->times ? self->times[row] : row;
            bool known = met[item].user == user + 1;
            bool counted = known & met[item].repeated;
            bool again = known & (met[item].time != time);
            repeated += again & !counted;
            met[item].time = time;
            met[item].user = user + 1;
            met[item].repeated = again | counted;
        }
    }
    return repeated;
}

sparse events_merge_counting(arena *memory, const events *self, feedback meaning, int32_t users,
                             int32_t items, int64_t *repeated) {
    SCRATCH(scratch);
    bool valued = meaning.kind != FEEDBACK_BINARY;
    groups by_user =
        valued ? groups_by_code(scratch, self->users, self->count, users) : (groups){0};
    sparse seen =
        valued ? merge_values(memory, self, &by_user, meaning, items)
               : sparse_from_cells(memory, users, items, self->users, self->items, self->count);
    if (!repeated)
        return seen;
    bool all_differ = sparse_entries(&seen) == self->count;
    if (!valued && !all_differ)
        by_user = groups_by_code(scratch, self->users, self->count, users);
    *repeated = team_count(self->holders, all_differ ? 0 : count_repeated(self, &by_user, items));
    return seen;
}

sparse events_merge(arena *memory, const events *self, feedback meaning, int32_t users,
                    int32_t items) {
    return events_merge_counting(memory, self, meaning, users, items, NULL);
}

static float strength_of(float count) {
    float strength = log2f(1 + count);
    return MAX(strength, FLT_EPSILON);
}

static sparse damped(arena *memory, const sparse *counts) {
    sparse liked = *counts;
    liked.values = NEW(memory, float, sparse_entries(counts));
    enum { USUAL = 256 };
    float known[USUAL] = {0}; /* most counts are small whole numbers */
    for (int64_t at = 0; at < sparse_entries(counts); at++) {
        float count = counts->values[at];
        int whole = count > 0 && count < USUAL ? (int)count : 0;
        bool is_usual = (float)whole == count;
        if (is_usual && known[whole] == 0)
            known[whole] = strength_of(count);
        liked.values[at] = is_usual ? known[whole] : strength_of(count);
    }
    return liked;
}

static sparse at_least(arena *memory, const sparse *ratings, float lowest) {
    sparse liked =
        sparse_new(memory, ratings->rows, ratings->columns, sparse_entries(ratings), false);
    int64_t kept = 0;
    for (int32_t user = 0; user < ratings->rows; user++) {
        FOR_ENTRIES (at, ratings, user) {
            liked.indices[kept] = ratings->indices[at];
            kept += ratings->values[at] >= lowest;
        }
        liked.starts[user + 1] = kept;
    }
    return liked;
}

histories histories_from(arena *memory, sparse seen, feedback meaning) {
    if (feedback_counts(meaning.kind))
        return (histories){seen, damped(memory, &seen)};
    if (meaning.kind == FEEDBACK_RATING)
        return (histories){seen, at_least(memory, &seen, (float)meaning.relevant_from)};
    return (histories){seen, seen};
}
