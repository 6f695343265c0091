#include "filters/math/calendar.h"

#include <sys/param.h>
#include <time.h>

enum { SECONDS_PER_DAY = 86400, YEAR_OF_EPOCH = 70 /* as struct tm counts */ };

static struct tm date_of(int64_t day) {
    struct tm date;
    gmtime_r(&(time_t){day * SECONDS_PER_DAY}, &date);
    return date;
}

int32_t calendar_month(int64_t day) {
    struct tm date = date_of(day);
    return (date.tm_year - YEAR_OF_EPOCH) * 12 + date.tm_mon;
}

int64_t calendar_first_day(int32_t month) {
    return timegm(&(struct tm){.tm_year = YEAR_OF_EPOCH, .tm_mon = month, .tm_mday = 1}) /
           SECONDS_PER_DAY;
}

int64_t calendar_add_months(int64_t day, int32_t months) {
    int32_t month = calendar_month(day);
    int64_t same_day = calendar_first_day(month + months) + day - calendar_first_day(month);
    return MIN(same_day, calendar_first_day(month + months + 1) - 1);
}

figure calendar_day_text(int64_t day) {
    struct tm date = date_of(day);
    figure result;
    strftime(result.text, sizeof result.text, "%4Y-%m-%d", &date);
    return result;
}

figure calendar_month_text(int32_t month) {
    figure result = calendar_day_text(calendar_first_day(month));
    *strrchr(result.text, '-') = '\0';
    return result;
}
