#include "filters/models/meaning.h"

#include "filters/math/sort.h"
#include "pipes/report.h"

#include <math.h>
#include <sys/param.h>

typedef struct {
    double middle;
    double top;
    bool are_counts;
    bool is_empty;
} scale;

/* The finite values of all the holders, which are never copied or sorted. */
typedef struct {
    team holders;
    const double *values; /* [rows]: this rank's */
    int64_t rows;
    int64_t total;
    double least;
    double most;
} census;

static census census_of(team holders, const double *values, int64_t rows) {
    int64_t count = 0;
    double ends[] = {-INFINITY, -INFINITY}; /* the first is negated, so that both are maxima */
    for (int64_t row = 0; row < rows; row++) {
        if (!isfinite(values[row]))
            continue;
        count++;
        ends[0] = MAX(ends[0], -values[row]);
        ends[1] = MAX(ends[1], values[row]);
    }
    team_most(holders, ELEMENT_F64, ends, COUNT_OF(ends));
    return (census){holders, values, rows, team_count(holders, count), -ends[0], ends[1]};
}

/* The value that has this many before it. Each pass counts the keys of a range into bins, and
 * narrows the range to those in one bin. A few different ratings take one pass. */
static double census_at(const census *self, int64_t position) {
    enum { BINS = 1024 };
    int64_t low = sort_key(self->least);
    for (int64_t high = sort_key(self->most); low < high;) {
        uint64_t width = (uint64_t)high - (uint64_t)low;
        int shift = 0;
        while (width >> shift >= BINS)
            shift++;
        int64_t counts[BINS] = {0};
        int64_t ends[BINS][2]; /* the first is complemented, so that both are maxima */
        for (int bin = 0; bin < BINS; bin++)
            ends[bin][0] = ends[bin][1] = INT64_MIN;
        for (int64_t row = 0; row < self->rows; row++) {
            int64_t key = isfinite(self->values[row]) ? sort_key(self->values[row]) : INT64_MIN;
            if (key < low || key > high)
                continue;
            uint64_t bin = ((uint64_t)key - (uint64_t)low) >> shift;
            counts[bin]++;
            ends[bin][0] = MAX(ends[bin][0], ~key);
            ends[bin][1] = MAX(ends[bin][1], key);
        }
        team_sum(self->holders, ELEMENT_I64, counts, BINS);
        team_most(self->holders, ELEMENT_I64, ends, 2 * BINS);
        int bin = 0;
        for (; bin < BINS - 1 && position >= counts[bin]; bin++)
            position -= counts[bin];
        low = ~ends[bin][0];
        high = ends[bin][1];
    }
    return sort_number(low);
}

/* A stray code such as 99 or -1 must not stretch a scale of 1 to 5. So the scale takes in the
 * central 98% of the values, and others only within that width again. */
static scale scale_of(team holders, const double *values, int64_t rows) {
    census all = census_of(holders, values, rows);
    if (all.total == 0)
        return (scale){.is_empty = true};

    double low = census_at(&all, all.total / 100);
    double high = census_at(&all, all.total - 1 - all.total / 100);
    double reach = high > low ? high - low : INFINITY;
    double ends[] = {-low, high};
    int64_t between = 0;
    for (int64_t row = 0; row < rows; row++) {
        double value = isfinite(values[row]) ? values[row] : low;
        between += (value > all.least) & (value < all.most);
        ends[0] = value >= low - reach ? MAX(ends[0], -value) : ends[0];
        ends[1] = value <= high + reach ? MAX(ends[1], value) : ends[1];
    }
    team_most(holders, ELEMENT_F64, ends, COUNT_OF(ends));
    double lowest = -ends[0];
    double highest = ends[1];
    bool has_three_values = team_count(holders, between) > 0;
    /* People rate high more often than not. Values that crowd at the bottom are plays or clicks. */
    double ninth_decile = census_at(&all, all.total - 1 - all.total / 10);
    bool are_counts = has_three_values && lowest >= 0 && ninth_decile < (lowest + highest) / 2;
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
    feedback_kind unrated = table_find(rows, "count") ? FEEDBACK_COUNT : FEEDBACK_BINARY;
    if (open)
        given.kind = ratings ? FEEDBACK_RATING : unrated;
    if (given.kind == FEEDBACK_RATING && ratings && isnan(given.relevant_from)) {
        scale found = scale_of(holders, ratings->numbers, rows->rows);
        if (open && (found.is_empty || found.are_counts))
            given.kind = found.is_empty ? unrated : FEEDBACK_COUNT;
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
