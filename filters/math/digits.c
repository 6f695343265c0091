#include "filters/math/digits.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* 5^27 is the last that fits in 64 bits. */
enum { MOST_PLACES = 27 };
static const uint64_t powers_of_five[MOST_PLACES + 1] = {1,
                                                         5,
                                                         25,
                                                         125,
                                                         625,
                                                         3125,
                                                         15625,
                                                         78125,
                                                         390625,
                                                         1953125,
                                                         9765625,
                                                         48828125,
                                                         244140625,
                                                         1220703125,
                                                         6103515625,
                                                         30517578125,
                                                         152587890625,
                                                         762939453125,
                                                         3814697265625,
                                                         19073486328125,
                                                         95367431640625,
                                                         476837158203125,
                                                         2384185791015625,
                                                         11920928955078125,
                                                         59604644775390625,
                                                         298023223876953125,
                                                         1490116119384765625,
                                                         7450580596923828125};

/* digits / 10^places */
typedef struct {
    uint64_t digits;
    int places;
} decimal;

static uint64_t power_of_ten(int exponent) {
    return powers_of_five[exponent] << exponent;
}

/* floor(log10(2^exponent)), for any exponent of a double */
static int decimal_exponent(int exponent) {
    return (exponent * 78913) >> 18;
}

static int digit_count(uint64_t value) {
    int estimate = decimal_exponent(64 - __builtin_clzll(value | 1));
    return estimate + ((value | 1) >= power_of_ten(estimate));
}

/* Eight digits as the bytes of one word, the first digit lowest. Each step halves every group of
 * digits at once: n * 10486 >> 20 is n / 100, and n * 103 >> 10 is n / 10. */
static uint64_t eight_digits(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007fU;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000fU;
    return (tens | (twos - 10 * tens) << 8) + 0x3030303030303030U;
}

/* The last 1 to 8 digits of the value, with leading zeros. It writes eight bytes. */
static inline char *put_few_digits(char *to, uint64_t value, int count) {
    uint64_t bytes = htole64(eight_digits((uint32_t)(value % 100000000)) >> (64 - 8 * count));
    memcpy(to, &bytes, sizeof bytes);
    return to + count;
}

/* Likewise for up to 24 digits. */
static inline char *put_digits(char *to, uint64_t value, int count) {
    if (count > 16)
        to = put_few_digits(to, value / power_of_ten(16), count - 16);
    if (count > 8)
        to = put_few_digits(to, value / power_of_ten(8), count > 16 ? 8 : count - 8);
    return put_few_digits(to, value, count > 8 ? 8 : count);
}

char *digits_integer(char *to, int64_t value) {
    /* Most are ranks, flags and ratings. */
    if (value >= 0 && value < 100) {
        *to = (char)('0' + value / 10);
        to += value >= 10;
        *to = (char)('0' + value % 10);
        return to + 1;
    }
    if (value < 0)
        *to++ = '-';
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    return put_digits(to, size, digit_count(size));
}

/* Whatever lies less than half way to a neighbouring float reads back as `value`. This scales
 * that interval by a power of ten in exact integers, and drops digits while a whole number stays
 * inside it. `value` is positive, not whole, and has `bits` significant bits.
 * Returns false if it is too small for 128 bits. */
static bool shortest_decimal(double value, int bits, decimal *found) {
    uint64_t raw;
    memcpy(&raw, &value, sizeof raw);
    int exponent = (int)(raw >> 52) - 1023;
    int places = decimal_exponent(bits) + 1 - decimal_exponent(exponent);
    if (places > MOST_PLACES)
        return false;
    uint64_t fraction = raw << 12 >> 12;
    uint64_t quarters = ((fraction | 1ULL << 52) >> (DBL_MANT_DIG - bits)) * 4;
    int shift = bits + 1 - exponent - places;
    if (shift < 1)
        return false;

    unsigned __int128 scale = powers_of_five[places];
    unsigned __int128 scaled = quarters * scale;
    /* Below a power of two, floats stand twice as close. */
    uint64_t under = (uint64_t)((scaled - (fraction ? 2 : 1) * scale) >> shift);
    uint64_t highest = (uint64_t)((scaled + 2 * scale - 1) >> shift);
    uint64_t halves = (uint64_t)(scaled >> (shift - 1));
    while (highest / 10 > under / 10) {
        highest /= 10;
        under /= 10;
        halves /= 10;
        places--;
    }
    uint64_t nearest = (halves + 1) / 2;
    *found = (decimal){nearest <= under ? under + 1 : nearest, places};
    return true;
}

static char *put_decimal(char *to, decimal number) {
    int count = digit_count(number.digits);
    int exponent = count - 1 - number.places;
    bool scientific = exponent < -4;
    if (exponent < 0 && !scientific) {
        *to++ = '0';
        *to++ = '.';
        return put_digits(to, number.digits, number.places);
    }
    int whole = scientific ? 1 : exponent + 1;
    to = put_digits(to, number.digits / power_of_ten(count - whole), whole);
    if (count > whole) {
        *to++ = '.';
        to = put_digits(to, number.digits, count - whole);
    }
    if (!scientific)
        return to;
    *to++ = 'e';
    *to++ = '-';
    return put_digits(to, (uint64_t)-exponent, 2);
}

/* For the very large and the very small: more digits until they read back. */
static char *put_by_trial(char *to, double value, bool single) {
    int length = 0;
    /* %g drops trailing zeros, so for a normal number this first try covers all shorter ones. */
    int fewest = single ? FLT_DIG : DBL_DIG;
    if (value < (single ? FLT_MIN : DBL_MIN))
        fewest = 1;
    for (int digits = fewest; digits <= DBL_DECIMAL_DIG; digits++) {
        length = snprintf(to, LONGEST_DIGITS - 1, "%.*g", digits, value);
        if ((single ? strtof(to, NULL) : strtod(to, NULL)) == value)
            break;
    }
    return to + length;
}

char *digits_number(char *to, double value, bool single) {
    if (value < 0)
        *to++ = '-';
    double size = fabs(value);
    single = single && size <= FLT_MAX && (float)size == size;
    bool has_units = size < (single ? 0x1p24 : 0x1p53);
    if (has_units && size == (double)(int64_t)size)
        return digits_integer(to, (int64_t)size);
    decimal number;
    if (has_units && shortest_decimal(size, single ? FLT_MANT_DIG : DBL_MANT_DIG, &number))
        return put_decimal(to, number);
    return put_by_trial(to, size, single);
}

static char *put_field(char *to, char before, int value, int count) {
    *to++ = before;
    return put_digits(to, (uint64_t)value, count);
}

char *digits_time(char *to, int64_t microseconds) {
    time_t seconds = microseconds / 1000000;
    int fraction = (int)(microseconds % 1000000);
    if (fraction < 0) {
        seconds--;
        fraction += 1000000;
    }
    struct tm date;
    gmtime_r(&seconds, &date);
    int year = date.tm_year + 1900;
    if (year >= 0 && year <= 9999)
        to = put_digits(to, (uint64_t)year, 4);
    else
        to = put_field(to, year < 0 ? '-' : '+', abs(year), 6);
    to = put_field(to, '-', date.tm_mon + 1, 2);
    to = put_field(to, '-', date.tm_mday, 2);
    to = put_field(to, 'T', date.tm_hour, 2);
    to = put_field(to, ':', date.tm_min, 2);
    to = put_field(to, ':', date.tm_sec, 2);
    if (fraction)
        to = put_field(to, '.', fraction, 6);
    *to++ = 'Z';
    return to;
}
