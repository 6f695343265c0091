/* The days that a log covers, and how many rows each has. */
#pragma once

#include "pipes/team.h"

typedef struct {
    int64_t day;
    int64_t rows_before; /* on all earlier days */
} trading_day;

typedef struct {
    int32_t count;     /* at least 1 */
    trading_day *days; /* [count + 1]: those with rows, ascending; the extra one holds the total */
} timeline;

/* Leaves out and reports the rows without a time, those on or after the day `end`, and strays: rows
 * at either end of the log beyond a gap of two weeks or more, if they are fewer than one in a
 * thousand for each month of the gap, and fewer than half. Refuses if none is left. times: [rows]
 */
status timeline_read(arena *memory, const int64_t *times, int64_t rows, int64_t end,
                     timeline *found);

/* The last day that timeline_read would keep, or NO_INTEGER. It reports nothing.
 * Each of the holders brings some of the times. */
int64_t timeline_reach(team holders, const int64_t *times, int64_t rows, int64_t end);

static inline int64_t timeline_first_day(const timeline *self) {
    return self->days[0].day;
}

static inline int64_t timeline_last_day(const timeline *self) {
    return self->days[self->count - 1].day;
}

/* How many rows fall on the days from .. to). */
int64_t timeline_rows(const timeline *self, int64_t from, int64_t to);

/* Whether the log runs to the end of its last month, but for a pause such as the shop often takes:
 * one month in four has a run of days without rows that is as long. */
bool timeline_ends_with_month(const timeline *self);
