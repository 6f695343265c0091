#include "filters/models/meaning.h"

#include "filters/math/sort.h"
#include "pipes/report.h"

#include <math.h>

typedef struct {
    double middle;
    double top;
    bool are_counts;
} scale;

/* A stray code such as 99 or -1 must not stretch a scale of 1 to 5. So the scale takes in the
 * central 98% of the values, and others only within that width again. */
static scale scale_of(const double *values, int64_t rows) {
    SCRATCH(scratch);
    keyed_row *sorted = NEW(scratch, keyed_row, rows);
    int32_t count = 0;
    for (int64_t row = 0; row < rows && count < INT32_MAX; row++)
        if (isfinite(values[row]))
            sorted[count++].key = sort_key(values[row]);
    if (count == 0)
        return (scale){0};
    sort_rows(sorted, NEW(scratch, keyed_row, count), count);

    double low = sort_number(sorted[count / 100].key);
    double high = sort_number(sorted[count - 1 - count / 100].key);
    double reach = high > low ? high - low : INFINITY;
    double lowest = low;
    double highest = high;
    int distinct = 0;
    for (int32_t at = 0; at < count; at++) {
        if (at && sorted[at].key == sorted[at - 1].key)
            continue;
        double value = sort_number(sorted[at].key);
        distinct++;
        lowest = value >= low - reach ? fmin(lowest, value) : lowest;
        highest = value <= high + reach ? fmax(highest, value) : highest;
    }
    /* People rate high more often than not. Values that crowd at the bottom are plays or clicks. */
    double ninth_decile = sort_number(sorted[count - 1 - count / 10].key);
    bool are_counts = distinct > 2 && lowest >= 0 && ninth_decile < (lowest + highest) / 2;
    /* A log of only fours and fives is the top of a scale from 1, and all of it is liked. */
    return (scale){(fmin(lowest, 1) + highest) / 2, highest, are_counts};
}

double ratings_top(const double *ratings, int64_t count) {
    return scale_of(ratings, count).top;
}

feedback feedback_settle(const table *rows, feedback given) {
    const column *ratings = table_find(rows, "rating");
    bool open = given.kind == FEEDBACK_AUTO;
    if (open && ratings)
        given.kind = FEEDBACK_RATING;
    else if (open)
        given.kind = table_find(rows, "count") ? FEEDBACK_COUNT : FEEDBACK_BINARY;
    if (given.kind == FEEDBACK_RATING && ratings && isnan(given.relevant_from)) {
        scale found = scale_of(ratings->numbers, rows->rows);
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
