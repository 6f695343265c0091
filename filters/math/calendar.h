/* Days and calendar months in UTC. Both are numbered from 0 at the start of 1970, and a time is
 * microseconds since then. */
#pragma once

#include "pipes/text.h"

#define MICROSECONDS_PER_SECOND INT64_C(1000000)
#define MICROSECONDS_PER_DAY (86400 * MICROSECONDS_PER_SECOND)

static inline int64_t calendar_day(int64_t time) {
    return time / MICROSECONDS_PER_DAY - (time % MICROSECONDS_PER_DAY < 0);
}

int32_t calendar_month(int64_t day);
int64_t calendar_first_day(int32_t month);
/* The same day of a later or earlier month, or that month's last if it is too short. */
int64_t calendar_add_months(int64_t day, int32_t months);

figure calendar_day_text(int64_t day);     /* 2011-12-09 */
figure calendar_month_text(int32_t month); /* 2011-12 */
