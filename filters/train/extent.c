#include "filters/train/extent.h"

#include "filters/math/calendar.h"
#include "filters/models/timeline.h"
#include "filters/models/unrecorded.h"
#include "pipes/report.h"

#include <time.h>

static void report_day(const char *name, int64_t day) {
    report_fact(name, "%s", calendar_day_text(day).text);
}

/* How far the log really goes. A server's events, a stray or a date still to come would each hide
 * that it has stopped, and make a later, sound log seem to have gone backwards. */
static void report_reach(const events *rows, const int64_t *marks) {
    SCRATCH(scratch);
    int64_t *unmarked = marks ? NEW(scratch, int64_t, rows->count) : NULL;
    for (int64_t row = 0; marks && row < rows->count; row++)
        unmarked[row] = marks[row] == 1 ? NO_INTEGER : rows->times[row];
    int64_t tomorrow = calendar_day(time(NULL) * MICROSECONDS_PER_SECOND) + 1;
    int64_t reach =
        timeline_reach(rows->holders, marks ? unmarked : rows->times, rows->count, tomorrow);
    if (reach != NO_INTEGER)
        report_day("reach", reach);
}

void extent_report(const table *given, const events *rows, period dated) {
    const column *marked = recorded_marks(given);
    const int64_t *marks = marked ? marked->integers : NULL;
    int64_t recorded = 0;
    for (int64_t row = 0; marks && row < rows->count; row++)
        recorded += marks[row] == 1 && rows->users[row] != NO_CODE;
    report_fact("rows", "%lld", (long long)events_used(rows));
    report_fact("recorded", "%lld", (long long)team_count(rows->holders, recorded));
    if (dated.last == NO_INTEGER)
        return;
    report_day("first", calendar_day(dated.first));
    report_day("last", calendar_day(dated.last));
    report_reach(rows, marks);
}
