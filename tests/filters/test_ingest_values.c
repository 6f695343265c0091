#include "filters/ingest/reader/values.h"
#include "filters/math/random.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double number(const char *text, char decimal) {
    double value = 0;
    return value_number(span_of(text), decimal, &value) ? value : NAN;
}

static int64_t integer(const char *text) {
    int64_t value = 0;
    return value_integer(span_of(text), '.', &value) ? value : INT64_MIN;
}

static int64_t time_in(time_unit unit, const char *text) {
    int64_t value = 0;
    return value_time(span_of(text), '.', unit, ORDER_AUTO, &value) ? value : INT64_MIN;
}

Test(values, numbers_agree_with_strtod) {
    generator draws = random_stream(2, 0);
    for (int trial = 0; trial < 50000; trial++) {
        char text[64];
        double value = random_normal(&draws) * pow(10, (double)random_below(&draws, 24) - 12);
        int digits = (int)random_below(&draws, 18);
        (void)snprintf(text, sizeof text, trial % 2 ? "%.*g" : "%.*e", digits, value);
        cr_assert(number(text, '.') == strtod(text, NULL), "%s", text);
    }
}

Test(values, thousands_come_in_threes) {
    cr_expect(number("1,234,567.5", '.') == 1234567.5);
    cr_expect(number("1.234.567,5", ',') == 1234567.5);
    cr_expect(number("\u22121\u00a0234,5", ',') == -1234.5);
    cr_expect(number("1'234", NO_DECIMAL) == 1234);
    cr_expect(isnan(number("1,234", NO_DECIMAL)));
    const char *const *texts = NAMES("4,5", "0,123", "1234,567", "1,23,456", "", "-", ".", "1e",
                                     "1e999", "inf", "0x10", "4.5 stars", "1.2.3", "1234567:");
    for (; *texts; texts++)
        cr_expect(isnan(number(*texts, '.')), "took '%s'", *texts);
}

Test(values, integers_are_exact) {
    cr_expect_eq(integer("9223372036854775807"), INT64_MAX);
    cr_expect_eq(integer("-9007199254740993"), -9007199254740993);
    cr_expect_eq(integer("12.0"), 12);
    cr_expect_eq(integer("1.2e1"), 12);
    cr_expect_eq(integer("12.5"), INT64_MIN);
    cr_expect_eq(integer("9223372036854775808"), INT64_MIN);
    cr_expect_eq(integer("123456789012345678901234567890"), INT64_MIN);
}

Test(values, times_do_not_pass_through_a_float) {
    cr_expect_eq(time_in(UNIT_SECONDS, "978300761"), 978300761000000);
    cr_expect_eq(time_in(UNIT_SECONDS, "99999999999.000001"), 99999999999000001);
    cr_expect_eq(time_in(UNIT_SECONDS, "9.78300761e8"), 978300761000000);
    cr_expect_eq(time_in(UNIT_NANOSECONDS, "1706713445000001000"), 1706713445000001);
    cr_expect_eq(time_in(UNIT_SPREADSHEET, "45322.6278356481"), 1706713445000000);
    cr_expect_eq(time_in(UNIT_DATES, "20240131.0"), 1706659200000000);
    cr_expect_eq(time_in(UNIT_SECONDS, "1706713445000"), INT64_MIN);
}
