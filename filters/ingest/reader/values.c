#include "filters/ingest/reader/values.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* digits x 10^exponent, to 19 significant digits */
typedef struct {
    bool negative;
    uint64_t digits;
    int exponent;
} numeral;

enum { MOST_DIGITS = 19, LARGEST_EXPONENT = 9999 };

static inline uint64_t power_of_ten(int exponent) {
    static const uint64_t powers[MOST_DIGITS + 1] = {
        1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
        1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
    };
    return powers[exponent];
}

static inline bool is_digit_at(const char *at, const char *end) {
    return at < end && (uint8_t)(*at - '0') <= 9;
}

static inline bool take(const char **at, const char *end, const char *wanted) {
    size_t length = strlen(wanted);
    bool found = (size_t)(end - *at) >= length && memcmp(*at, wanted, length) == 0;
    *at += found ? length : 0;
    return found;
}

/* Reads eight digits as one word, joining neighbours into pairs, fours and the whole. */
static inline void take_eight_digits(const char **at, numeral *number) {
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    uint64_t word = 0;
    memcpy(&word, *at, sizeof word);
    word = le64toh(word) ^ each_byte * '0';
    if ((word | (word + each_byte * 6)) & each_byte * 0xF0)
        return;
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    number->digits = (word * 10000 + (word >> 32)) & UINT32_MAX;
    *at += 8;
}

/* Returns how many digits it took. */
static inline int take_digits(const char **at, const char *end, numeral *number) {
    const char *start = *at;
    if (end - start >= 8 && number->digits == 0)
        take_eight_digits(at, number);
    for (; is_digit_at(*at, end); ++*at) {
        if (number->digits < power_of_ten(MOST_DIGITS - 1))
            number->digits = number->digits * 10 + (uint64_t)(**at - '0');
        else
            number->exponent++;
    }
    return (int)(*at - start);
}

static inline bool take_group_mark(const char **at, const char *end, char decimal) {
    return (decimal != NO_DECIMAL && take(at, end, decimal == '.' ? "," : ".")) ||
           take(at, end, " ") || take(at, end, "'") || take(at, end, "\u00a0") ||
           take(at, end, "\u202f");
}

static inline bool take_exponent(const char **at, const char *end, numeral *number) {
    ++*at;
    bool negative = !take(at, end, "+") && take(at, end, "-");
    numeral power = {0};
    if (take_digits(at, end, &power) == 0 || power.digits > LARGEST_EXPONENT)
        return false;
    number->exponent += negative ? -(int)power.digits : (int)power.digits;
    return true;
}

static inline bool read_numeral(span cell, char decimal, numeral *number) {
    const char *at = cell.start;
    const char *end = at + cell.length;
    *number = (numeral){0};
    if (!is_digit_at(at, end) && !take(&at, end, "+"))
        number->negative = take(&at, end, "-") || take(&at, end, "\u2212");
    const char *first = at;
    int count = take_digits(&at, end, number);
    if (at == end)
        return count > 0;
    char mark = decimal == NO_DECIMAL ? '.' : decimal;
    if (*at != mark && count >= 1 && count <= 3 && *first != '0')
        while (take_group_mark(&at, end, decimal))
            if (take_digits(&at, end, number) != 3)
                return false;
    if (at < end && *at == mark) {
        at++;
        int places = take_digits(&at, end, number);
        number->exponent -= places;
        count += places;
    }
    if (at < end && (*at == 'e' || *at == 'E') && !take_exponent(&at, end, number))
        return false;
    return count > 0 && at == end;
}

/* Leaves the rounding to the C library. */
__attribute__((noinline)) static double nearest_double(uint64_t digits, int exponent) {
    char text[48];
    (void)snprintf(text, sizeof text, "%" PRIu64 "e%d", digits, exponent);
    return strtod(text, NULL);
}

__attribute__((flatten, noinline)) static bool read_number(span cell, char decimal, double *value) {
    numeral number;
    if (!read_numeral(cell, decimal, &number))
        return false;
    /* Both operands are exact as doubles, so their quotient is rounded once. */
    bool exact =
        number.digits < UINT64_C(1) << 53 && number.exponent <= 0 && number.exponent > -MOST_DIGITS;
    double size =
        exact ? (double)(int64_t)number.digits / (double)(int64_t)power_of_ten(-number.exponent)
              : nearest_double(number.digits, number.exponent);
    *value = number.negative ? -size : size;
    return isfinite(size);
}

/* Most ratings and counts are one digit. */
bool value_number(span cell, char decimal, double *value) {
    if (cell.length != 1 || !is_digit_at(cell.start, cell.start + 1))
        return read_number(cell, decimal, value);
    *value = *cell.start - '0';
    return true;
}

/* number x factor x 10^shift, to the nearest integer; false if that does not fit. */
static inline bool scale(numeral number, uint32_t factor, int shift, int64_t *value) {
    __int128 size = (__int128)number.digits * factor;
    int exponent = number.exponent + shift;
    if (exponent < -MOST_DIGITS)
        size = 0;
    else if (exponent < 0)
        size = (size + power_of_ten(-exponent) / 2) / power_of_ten(-exponent);
    else if (exponent >= MOST_DIGITS || size > INT64_MAX)
        return false;
    else
        size = (__int128)(int64_t)size * (int64_t)power_of_ten(exponent);
    if (size > INT64_MAX)
        return false;
    *value = number.negative ? -(int64_t)size : (int64_t)size;
    return true;
}

bool value_integer(span cell, char decimal, int64_t *value) {
    numeral number;
    if (!read_numeral(cell, decimal, &number))
        return false;
    if (number.exponent < 0 &&
        (number.exponent < -MOST_DIGITS || number.digits % power_of_ten(-number.exponent) != 0))
        return false;
    return scale(number, 1, 0, value);
}

static inline bool count_time(numeral number, time_unit unit, int64_t *time) {
    /* Days from the year 1 to 1970, from 1970 to 10000, and from a spreadsheet's 0 to 1970. */
    enum { DAYS_BEFORE = 719162, DAYS_AFTER = 2932897, SPREADSHEET_DAYS = 25569 };
    if (unit == UNIT_SPREADSHEET) {
        /* A spreadsheet keeps milliseconds; finer digits are its rounding error. */
        int64_t milliseconds = 0;
        if (!scale(number, 86400, 3, &milliseconds) || llabs(milliseconds) > INT64_MAX / 2000)
            return false;
        *time = milliseconds * 1000 - SPREADSHEET_DAYS * MICROSECONDS_PER_DAY;
    } else if (!scale(number, 1, 6 - 3 * (int)(unit - UNIT_SECONDS), time)) {
        return false;
    }
    return *time >= -DAYS_BEFORE * MICROSECONDS_PER_DAY &&
           *time < DAYS_AFTER * MICROSECONDS_PER_DAY;
}

__attribute__((flatten)) bool value_time(span cell, char decimal, time_unit unit, date_order order,
                                         int64_t *time) {
    numeral number;
    if (unit > UNIT_DATES && read_numeral(cell, decimal, &number))
        return count_time(number, unit, time);
    /* pandas writes 20240131.0 in a column that has gaps. */
    if (cell.length == 10 && memcmp(cell.start + 8, ".0", 2) == 0)
        cell.length = 8;
    return date_parse(cell, order, time);
}

static bool spells(span cell, const char *word) {
    return cell.length == strlen(word) && strncasecmp(cell.start, word, cell.length) == 0;
}

bool value_yes_or_no(span cell, double *value) {
    *value = spells(cell, "true") || spells(cell, "yes");
    return *value || spells(cell, "false") || spells(cell, "no");
}

bool value_is_unknown(span cell) {
    static const char *const words[] = {"na",  "n/a",  "#n/a", "<na>", "nan", "null",
                                        "nat", "none", "\\n",  "?",    "-"};
    for (int each = 0; each < COUNT_OF(words); each++)
        if (spells(cell, words[each]))
            return true;
    return cell.length == 0;
}

bool value_any_number(span cell, double *value) {
    return value_number(cell, '.', value) || value_number(cell, ',', value);
}

bool value_is_date(span cell) {
    int64_t time = 0;
    for (date_order order = ORDER_DMY; order <= ORDER_YMD; order++)
        if (date_parse(cell, order, &time))
            return true;
    return false;
}

bool value_is_number_or_date(span cell) {
    double number = 0;
    return value_any_number(cell, &number) || value_is_date(cell);
}

/* Every yyyymmdd is over ten million, and so is every second since April 1970. */
bool value_is_time(span cell) {
    double number = 0;
    return value_is_date(cell) || (value_any_number(cell, &number) && number >= 1e7);
}
