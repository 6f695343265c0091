#include "filters/models/timeline.h"

#include "filters/math/calendar.h"
#include "pipes/report.h"
#include "pipes/table.h"

#include <sys/param.h>

/* The years 1000 to 9999. A time outside them is a stray whatever the rest. */
enum { EARLIEST_DAY = -354285, LATEST_DAY = 2932896 };
enum { LONGEST_MONTH = 31, SHORTEST_GAP = 14 };

static timeline list_days(arena *memory, const int64_t *rows_on, int64_t first, int64_t last) {
    timeline self = {0};
    int64_t total = 0;
    for (int64_t day = first; day <= last; day++) {
        if (rows_on[day - EARLIEST_DAY])
            PUSH(memory, self.days, self.count) = (trading_day){day, total};
        total += rows_on[day - EARLIEST_DAY];
    }
    PUSH(memory, self.days, self.count) = (trading_day){INT64_MAX, total};
    self.count--;
    return self;
}

static timeline without_strays(const timeline *self) {
    const trading_day *days = self->days;
    int64_t total = days[self->count].rows_before;
    int32_t first = 0;
    int32_t end = self->count;
    for (int32_t at = 1; at < end; at++) {
        int64_t gap = days[at].day - days[at - 1].day;
        double share = gap < SHORTEST_GAP ? 0 : MIN((double)gap / LONGEST_MONTH / 1000, 0.5);
        double few = share * (double)total;
        if ((double)(days[at].rows_before - days[first].rows_before) < few)
            first = at;
        else if ((double)(total - days[at].rows_before) < few)
            end = at;
    }
    return (timeline){end - first, self->days + first};
}

typedef struct {
    timeline all; /* it may have no days */
    int64_t undated;
    int64_t late;
} census;

static census count_days(arena *memory, team holders, const int64_t *times, int64_t rows,
                         int64_t end) {
    SCRATCH(scratch);
    int64_t *rows_on = NEW(scratch, int64_t, LATEST_DAY - EARLIEST_DAY + 1);
    int64_t first = LATEST_DAY;
    int64_t last = EARLIEST_DAY;
    int64_t undated = 0;
    int64_t late = 0;
    for (int64_t row = 0; row < rows; row++) {
        int64_t day = calendar_day(times[row]);
        if (day < EARLIEST_DAY || day > LATEST_DAY) {
            undated++;
        } else if (day >= end) {
            late++;
        } else {
            rows_on[day - EARLIEST_DAY]++;
            first = MIN(first, day);
            last = MAX(last, day);
        }
    }
    first = team_least(holders, first);
    last = team_greatest(holders, last);
    team_sum(holders, ELEMENT_I64, rows_on + (first - EARLIEST_DAY), MAX(last - first + 1, 0));
    return (census){list_days(memory, rows_on, first, last), undated, late};
}

status timeline_read(arena *memory, const int64_t *times, int64_t rows, int64_t end,
                     timeline *found) {
    census counted = count_days(memory, ALONE, times, rows, end);
    report_rows("dropped", counted.undated, "without a usable time");
    if (counted.late > 0)
        report_rows("dropped", counted.late, "from %s on", calendar_day_text(end).text);
    if (counted.late > 0 && counted.all.count == 0)
        return refuse("no row is earlier than %s", calendar_day_text(end).text);
    if (counted.all.count == 0)
        return refuse("no row has a date, and windows need the date of each purchase");
    *found = without_strays(&counted.all);
    report_rows("dropped", found->days[0].rows_before, "with a stray date, long before %s",
                calendar_day_text(timeline_first_day(found)).text);
    report_rows(
        "dropped",
        counted.all.days[counted.all.count].rows_before - found->days[found->count].rows_before,
        "with a stray date, long after %s", calendar_day_text(timeline_last_day(found)).text);
    return OK;
}

int64_t timeline_reach(team holders, const int64_t *times, int64_t rows, int64_t end) {
    SCRATCH(scratch);
    timeline all = count_days(scratch, holders, times, rows, end).all;
    if (all.count == 0)
        return NO_INTEGER;
    timeline kept = without_strays(&all);
    return timeline_last_day(&kept);
}

static int64_t rows_before(const timeline *self, int64_t day) {
    int32_t low = 0;
    for (int32_t high = self->count; low < high;) {
        int32_t middle = (low + high) / 2;
        if (self->days[middle].day < day)
            low = middle + 1;
        else
            high = middle;
    }
    return self->days[low].rows_before;
}

int64_t timeline_rows(const timeline *self, int64_t from, int64_t to) {
    return rows_before(self, to) - rows_before(self, from);
}

bool timeline_ends_with_month(const timeline *self) {
    int32_t last_month = calendar_month(timeline_last_day(self));
    int64_t missing = calendar_first_day(last_month + 1) - timeline_last_day(self) - 1;
    int32_t months = 0;
    int32_t alike = 0;
    bool paused = false;
    for (int32_t at = 1; at < self->count; at++) {
        int64_t pause = self->days[at].day - self->days[at - 1].day - 1;
        paused |= pause >= missing && pause < LONGEST_MONTH;
        if (calendar_month(self->days[at].day) != calendar_month(self->days[at - 1].day)) {
            months++;
            alike += paused;
            paused = false;
        }
    }
    return missing == 0 || (alike > 0 && 4 * alike >= months);
}
