#include "filters/models/meaning.h"

#include "filters/math/sort.h"
#include "pipes/report.h"

#include <math.h>
#include <sys/param.h>

typedef struct {
    double middle;
    double top;
    bool are_counts;
} scale;

/* Different values in ascending order. The `row` of each says how often it occurs; one may be
 * listed several times. */
typedef struct {
    keyed_row *values;
    int32_t count;
    int64_t total;
} census;

/* A run at a time, since a hundred million ratings are still only a few different ones. */
static census census_of(arena *memory, team holders, const double *values, int64_t rows) {
    enum { RUN = 1 << 14 };
    census self = {NEW(memory, keyed_row, 1)};
    keyed_row *run = NEW(memory, keyed_row, 2 * MIN(rows, RUN));
    for (int64_t first = 0; first < rows && self.count < INT32_MAX - RUN; first += RUN) {
        int32_t count = 0;
        for (int64_t row = first; row < MIN(first + RUN, rows); row++)
            if (isfinite(values[row]))
                run[count++].key = sort_key(values[row]);
        sort_rows(run, run + count, count);
        for (int32_t at = 0; at < count; at++) {
            if (at == 0 || run[at].key != run[at - 1].key)
                PUSH(memory, self.values, self.count) = (keyed_row){run[at].key};
            self.values[self.count - 1].row++;
        }
        self.total += count;
    }
    team_items all =
        team_gather(holders, memory, EVERY_RANK, self.values, self.count, sizeof(keyed_row));
    arena_free(self.values);
    sort_rows(all.items, NEW(memory, keyed_row, all.count), all.count);
    return (census){all.items, all.count, team_count(holders, self.total)};
}

/* The value that has this many before it. */
static double census_at(const census *self, int64_t position) {
    int32_t at = 0;
    for (; position >= self->values[at].row; at++)
        position -= self->values[at].row;
    return sort_number(self->values[at].key);
}

/* A stray code such as 99 or -1 must not stretch a scale of 1 to 5. So the scale takes in the
 * central 98% of the values, and others only within that width again. */
static scale scale_of(team holders, const double *values, int64_t rows) {
    SCRATCH(scratch);
    census all = census_of(scratch, holders, values, rows);
    const keyed_row *sorted = all.values;
    if (all.total == 0)
        return (scale){0};

    double low = census_at(&all, all.total / 100);
    double high = census_at(&all, all.total - 1 - all.total / 100);
    double reach = high > low ? high - low : INFINITY;
    double lowest = low;
    double highest = high;
    int distinct = 0;
    for (int32_t at = 0; at < all.count; at++) {
        if (at && sorted[at].key == sorted[at - 1].key)
            continue;
        double value = sort_number(sorted[at].key);
        distinct++;
        lowest = value >= low - reach ? fmin(lowest, value) : lowest;
        highest = value <= high + reach ? fmax(highest, value) : highest;
    }
    /* People rate high more often than not. Values that crowd at the bottom are plays or clicks. */
    double ninth_decile = census_at(&all, all.total - 1 - all.total / 10);
    bool are_counts = distinct > 2 && lowest >= 0 && ninth_decile < (lowest + highest) / 2;
    /* A log of only fours and fives is the top of a scale from 1, and all of it is liked. */
    return (scale){(fmin(lowest, 1) + highest) / 2, highest, are_counts};
}

double ratings_top(const double *ratings, int64_t count) {
    return scale_of(ALONE, ratings, count).top;
}

feedback feedback_settle(const table *rows, feedback given) {
    return feedback_settle_among(ALONE, rows, given);
}

feedback feedback_settle_among(team holders, const table *rows, feedback given) {
    const column *ratings = table_find(rows, "rating");
    bool open = given.kind == FEEDBACK_AUTO;
    if (open && ratings)
        given.kind = FEEDBACK_RATING;
    else if (open)
        given.kind = table_find(rows, "count") ? FEEDBACK_COUNT : FEEDBACK_BINARY;
    if (given.kind == FEEDBACK_RATING && ratings && isnan(given.relevant_from)) {
        scale found = scale_of(holders, ratings->numbers, rows->rows);
        given.kind = open && found.are_counts ? FEEDBACK_COUNT : FEEDBACK_RATING;
        given.relevant_from = found.middle;
    }
    if (given.kind != FEEDBACK_RATING)
        given.relevant_from = 0;
    return given;
}

status feedback_merge(arena *memory, const table *log, feedback meaning, bool rated_only,
                      events *rows, sparse *seen) {
    if (meaning.kind == FEEDBACK_RATING && !table_find(log, "rating"))
        return refuse("feedback: rating needs a rating column, and the rows have none");
    TRY(events_read(memory, log, meaning.kind, rated_only, rows));
    *seen = events_merge(memory, rows, meaning, table_find(log, "user")->words->count,
                         table_find(log, "item")->words->count);
    report_rows("merged", events_used(rows) - sparse_entries(seen),
                "with another of the same user and item");
    return OK;
}

status feedback_check(feedback given) {
    if (isnan(given.relevant_from) || given.kind == FEEDBACK_RATING || given.kind == FEEDBACK_AUTO)
        return OK;
    return refuse("relevant_from applies to ratings, but feedback is %s; set feedback: rating",
                  feedback_names[given.kind]);
}
