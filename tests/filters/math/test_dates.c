#include "filters/math/dates.h"
#include "filters/math/random.h"

#include <criterion/criterion.h>
#include <time.h>

/* 2024-01-31 00:00:00 and 15:04:05 UTC, from `date -u +%s`. */
enum { MIDNIGHT = 1706659200, AFTERNOON = 1706713445 };

static int64_t parsed(const char *text, date_order order) {
    int64_t time = 0;
    cr_assert(date_parse(span_of(text), order, &time), "refused '%s'", text);
    return time;
}

Test(dates, many_spellings_give_one_time) {
    static const struct {
        const char *text;
        int64_t seconds;
    } cases[] = {
        {"2024-01-31", MIDNIGHT},
        {"2024/1/31", MIDNIGHT},
        {"2024. 1. 31.", MIDNIGHT},
        {"20240131", MIDNIGHT},
        {"31.01.2024", MIDNIGHT},
        {"1/31/2024", MIDNIGHT},
        {"31-JAN-24", MIDNIGHT},
        {"January 31st, 2024", MIDNIGHT},
        {"2024-01-30T24:00", MIDNIGHT},
        {"1/31/2024 12:00 AM", MIDNIGHT},
        {"1/31/2024 12:00 pm", MIDNIGHT + 12 * 3600},
        {"2024-01-31 15:04:05", AFTERNOON},
        {"2024-01-31T15:04:05Z", AFTERNOON},
        {"2024-01-31 15:04:05 UTC", AFTERNOON},
        {"2024-02-01T00:04:05+09:00", AFTERNOON},
        {"2024-01-31 20:34:05 +0530", AFTERNOON},
        {"2024-01-31 10:04:05-05", AFTERNOON},
        {"20240131T150405Z", AFTERNOON},
        {"20240131150405", AFTERNOON},
        {"1/31/24, 3:04:05\u202fPM", AFTERNOON},
        {"Wed Jan 31 15:04:05 +0000 2024", AFTERNOON},
        {"Wed Jan 31 07:04:05 PST 2024", AFTERNOON},
        {"Wed, 31 Jan 2024 15:04:05 GMT", AFTERNOON},
        {"1969-12-31 23:59:59", -1},
    };
    for (int each = 0; each < COUNT_OF(cases); each++)
        cr_expect_eq(parsed(cases[each].text, ORDER_AUTO), cases[each].seconds * 1000000, "%s",
                     cases[each].text);
}

Test(dates, keeps_microseconds) {
    cr_assert_eq(parsed("2024-01-31T15:04:05.000001999", ORDER_AUTO), AFTERNOON * 1000000LL + 1);
}

Test(dates, the_order_decides_between_meanings) {
    int64_t time = 0;
    cr_assert_not(date_parse(span_of("01/02/03"), ORDER_AUTO, &time));
    cr_assert_not(date_parse(span_of("31/01/2024"), ORDER_MDY, &time));
    cr_assert_eq(parsed("01/02/03", ORDER_DMY), parsed("2003-02-01", ORDER_DMY));
    cr_assert_eq(parsed("01/02/03", ORDER_MDY), parsed("2003-01-02", ORDER_MDY));
    cr_assert_eq(parsed("01/02/03", ORDER_YMD), parsed("2001-02-03", ORDER_YMD));
}

Test(dates, refuses_what_is_no_date) {
    const char *const *texts =
        NAMES("", "2024", "2024-01", "15:04", "2023-02-29", "1900-02-29", "2024-04-31",
              "2024-13-01", "2024-00-10", "0000-00-00", "2024-01-31 25:00", "2024-01-31 10:60",
              "2024-01-31 13:00 PM", "2024-01-31 10:00 IST", "2024-01-31 10:00+25", "2024-01-31 7",
              "2024-01-31 10:00 11:00", "2024-01-31 soon", "1706659200", "May May 2024");
    int64_t time = 0;
    for (; *texts; texts++)
        cr_expect_not(date_parse(span_of(*texts), ORDER_AUTO, &time), "took '%s'", *texts);
}

Test(dates, agrees_with_the_c_library) {
    const char *const formats[] = {"%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %I:%M:%S %p", "%a %b %e %T %Y"};
    generator draws = random_stream(1, 0);
    for (int trial = 0; trial < 20000; trial++) {
        time_t seconds = (time_t)random_below(&draws, 200000000000) - 20000000000;
        struct tm parts;
        char text[64];
        cr_assert(strftime(text, sizeof text, formats[trial % 3], gmtime_r(&seconds, &parts)) > 0);
        cr_assert_eq(parsed(text, ORDER_DMY), seconds * 1000000, "%s", text);
    }
}
