#include "filters/math/digits.h"
#include "filters/math/random.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char text[LONGEST_DIGITS + 1];
} written;

static written number(double value, bool single) {
    written result = {0};
    *digits_number(result.text, value, single) = '\0';
    return result;
}

static double read_back(const char *text, bool single) {
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

static int significant_digits(const char *text) {
    int count = 0;
    int zeros = 0;
    for (; *text && *text != 'e'; text++) {
        if (*text == '0') {
            zeros += count > 0;
        } else if (*text >= '1' && *text <= '9') {
            count += zeros + 1;
            zeros = 0;
        }
    }
    return count;
}

/* libc is the reference: the text reads back, and the value rounded one digit shorter does not. */
static void expect_shortest(double value, bool single) {
    written ours = number(value, single);
    if (read_back(ours.text, single) != value)
        cr_assert_fail("%a was written as %s", value, ours.text);
    int digits = significant_digits(ours.text);
    char shorter[320];
    snprintf(shorter, sizeof shorter, "%.*g", digits - 1, value);
    if (digits > 1 && read_back(shorter, single) == value)
        cr_assert_fail("%s could be %s", ours.text, shorter);
}

Test(digits, numbers_look_as_people_expect) {
    cr_expect_str_eq(number(4, false).text, "4");
    cr_expect_str_eq(number(-0.0, false).text, "0");
    cr_expect_str_eq(number(-3.5, false).text, "-3.5");
    cr_expect_str_eq(number(0.1 + 0.2, false).text, "0.30000000000000004");
    cr_expect_str_eq(number(0.1F, true).text, "0.1");
    cr_expect_str_eq(number(0.1F, false).text, "0.10000000149011612");
    cr_expect_str_eq(number(0.0001, false).text, "0.0001");
    cr_expect_str_eq(number(0.000015, false).text, "1.5e-05");
    cr_expect_str_eq(number(1e300, false).text, "1e+300");
    cr_expect_str_eq(number(-INFINITY, true).text, "-inf");
}

Test(digits, random_numbers_are_shortest_and_read_back) {
    generator draws = random_stream(1, 0);
    for (int trial = 0; trial < 50000; trial++) {
        double value = ldexp(random_uniform(&draws) - 0.5, (int)random_below(&draws, 140) - 75);
        expect_shortest(value, false);
        expect_shortest((float)value, true);
    }
}

Test(digits, powers_of_two_and_their_neighbours_read_back) {
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        double power = ldexp(1, exponent);
        expect_shortest(power, false);
        expect_shortest(nextafter(power, 0), false);
        if (exponent < -149 || exponent > 127)
            continue;
        expect_shortest(power, true);
        expect_shortest(nextafterf((float)power, 0), true);
    }
}

Test(digits, integers_match_printf) {
    const int64_t values[] = {0, 9, 10, -1, 99, 100, 999999999999999999, INT64_MAX, INT64_MIN};
    for (size_t at = 0; at < sizeof values / sizeof *values; at++) {
        written ours = {0};
        char expected[32];
        *digits_integer(ours.text, values[at]) = '\0';
        snprintf(expected, sizeof expected, "%lld", (long long)values[at]);
        cr_expect_str_eq(ours.text, expected);
    }
}

static written time_text(int64_t microseconds) {
    written result = {0};
    *digits_time(result.text, microseconds) = '\0';
    return result;
}

Test(digits, times_are_iso_8601) {
    cr_expect_str_eq(time_text(978300761000000).text, "2000-12-31T22:12:41Z");
    cr_expect_str_eq(time_text(-1).text, "1969-12-31T23:59:59.999999Z");
    cr_expect_str_eq(time_text(INT64_MAX).text, "+294247-01-10T04:00:54.775807Z");
}
