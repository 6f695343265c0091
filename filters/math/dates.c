#include "filters/math/dates.h"

#include <endian.h>
#include <strings.h>

typedef struct {
    const char *at;
    const char *end;
} cursor;

typedef struct {
    int64_t value;
    int digits; /* 0 for a month's name */
} part;

/* A date as written, before its parts have a meaning. */
typedef struct {
    part parts[3];
    int count;
    bool has_clock;
    int64_t clock; /* microseconds since midnight, less the zone's offset */
} writing;

static inline char peek(const cursor *text) {
    return text->at < text->end ? *text->at : '\0';
}

static inline bool take(cursor *text, char wanted) {
    bool found = peek(text) == wanted;
    text->at += found;
    return found;
}

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inline bool is_letter(char byte) {
    return (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
}

static inline bool is_punctuation(char byte) {
    return byte == '-' || byte == ' ' || byte == '/' || byte == '.' || byte == ',' || byte == '_';
}

static inline part take_number(cursor *text) {
    part number = {0};
    for (; is_digit(peek(text)) && number.digits < 18; number.digits++)
        number.value = number.value * 10 + (*text->at++ - '0');
    return number;
}

static inline span take_word(cursor *text) {
    const char *start = text->at;
    while (is_letter(peek(text)))
        text->at++;
    return (span){start, (size_t)(text->at - start)};
}

/* Browsers and phones put a narrow no-break space before AM and PM. */
static inline void skip_spaces(cursor *text) {
    while (take(text, ' ')) {
    }
    if (text->end - text->at >= 3 && memcmp(text->at, "\u202f", 3) == 0)
        text->at += 3;
}

/* The position of the name that is `word`, or that three or more letters of it begin; or -1. */
__attribute__((noinline)) static int find_name(span word, const char *const *names) {
    for (int each = 0; names[each]; each++)
        if (strncasecmp(word.start, names[each], word.length) == 0 &&
            (word.length >= 3 || !names[each][word.length]))
            return each;
    return -1;
}

/* Zone names are limited to those with one meaning: CST, IST and BST each have several. */
static bool apply_clock_word(span word, int64_t *hour, int64_t *minutes_east) {
    static const char *const zones[] = {"z",   "utc", "gmt", "cet", "cest", "jst", "kst",
                                        "est", "edt", "mst", "mdt", "pst",  "pdt", NULL};
    static const int hours_east[] = {0, 0, 0, 1, 2, 9, 9, -5, -4, -7, -6, -8, -7};
    int zone = find_name(word, zones);
    if (zone >= 0) {
        *minutes_east = hours_east[zone] * INT64_C(60);
        return true;
    }
    int half = find_name(word, NAMES("am", "pm"));
    if (half < 0 || *hour > 12)
        return false;
    *hour = *hour % 12 + half * INT64_C(12);
    return true;
}

/* +09, +0900 or +09:00 */
static inline bool take_offset(cursor *text, int64_t *minutes_east) {
    int sign = *text->at++ == '-' ? -1 : 1;
    part hours = take_number(text);
    part minutes = {.digits = 2};
    if (hours.digits == 4) {
        minutes.value = hours.value % 100;
        hours = (part){hours.value / 100, 2};
    } else if (take(text, ':')) {
        minutes = take_number(text);
    }
    if (hours.digits == 0 || hours.value > 18 || minutes.digits != 2 || minutes.value > 59)
        return false;
    *minutes_east = sign * (hours.value * 60 + minutes.value);
    return true;
}

static inline int64_t take_microseconds(cursor *text) {
    int64_t microseconds = 0;
    for (int64_t worth = MICROSECONDS_PER_SECOND / 10; is_digit(peek(text)); worth /= 10)
        microseconds += worth * (*text->at++ - '0');
    return microseconds;
}

/* Reads on from the clock's first number: the hour, or all of hhmm or hhmmss. */
static inline bool take_clock(cursor *text, part first, int64_t *clock) {
    int64_t hour = first.value;
    part minute = {0};
    part second = {.digits = 2};
    if (first.digits == 4 || first.digits == 6) {
        int64_t packed = first.digits == 4 ? first.value * 100 : first.value;
        hour = packed / 10000;
        minute = (part){packed / 100 % 100, 2};
        second.value = packed % 100;
    } else if (take(text, ':')) {
        minute = take_number(text);
        if (take(text, ':'))
            second = take_number(text);
    }
    int64_t fraction = take(text, '.') || take(text, ',') ? take_microseconds(text) : 0;
    int64_t minutes_east = 0;
    skip_spaces(text);
    while (is_letter(peek(text))) {
        if (!apply_clock_word(take_word(text), &hour, &minutes_east))
            return false;
        skip_spaces(text);
    }
    if ((peek(text) == '+' || peek(text) == '-') && !take_offset(text, &minutes_east))
        return false;
    if (hour > 24 || minute.digits != 2 || minute.value > 59 || second.digits != 2 ||
        second.value > 60 || (hour == 24 && minute.value + second.value > 0))
        return false;
    int64_t seconds = (hour * 60 + minute.value - minutes_east) * 60 + second.value;
    *clock = seconds * MICROSECONDS_PER_SECOND + fraction;
    return true;
}

static bool add_word(writing *date, span word) {
    static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    static const char *const fillers[] = {
        "t",      "z",       "st",        "nd",       "rd",     "th",       "of",     "at",
        "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", NULL};
    if (date->count == 3)
        return (word.length == 1 && *word.start == 'T') || find_name(word, fillers) >= 0;
    int month = find_name(word, months);
    if (month >= 0)
        date->parts[date->count++] = (part){month + 1, 0};
    return month >= 0 || find_name(word, fillers) >= 0;
}

static inline bool add_number(writing *date, cursor *text) {
    part number = take_number(text);
    if (date->count == 0 && number.digits >= 8) {
        text->at -= number.digits - 8;
        for (; number.digits > 8; number.digits--)
            number.value /= 10;
        date->parts[0] = (part){number.value / 10000, 4};
        date->parts[1] = (part){number.value / 100 % 100, 2};
        date->parts[2] = (part){number.value % 100, 2};
        date->count = 3;
        return true;
    }
    if (date->count < 3 && peek(text) != ':') {
        date->parts[date->count++] = number;
        return number.digits <= 2 || number.digits == 4;
    }
    if (date->has_clock)
        return false;
    date->has_clock = true;
    return take_clock(text, number, &date->clock);
}

static inline bool read_writing(span whole, writing *date) {
    cursor text = {whole.start, whole.start + whole.length};
    while (text.at < text.end) {
        if (is_digit(*text.at)) {
            if (!add_number(date, &text))
                return false;
        } else if (is_punctuation(*text.at)) {
            text.at++;
        } else if (!is_letter(*text.at) || !add_word(date, take_word(&text))) {
            return false;
        }
    }
    return date->count == 3;
}

/* Counts from 1 March, so that the leap day ends a year. */
static inline int64_t days_since_1970(uint32_t year, uint32_t month, uint32_t day) {
    year -= month <= 2;
    uint32_t day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    return (int64_t)(year * 365 + year / 4 - year / 100 + year / 400 + day_of_year) - 719468;
}

static inline bool interpret(const writing *date, date_order order, int64_t *time) {
    static const int days_in[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    part year = date->parts[order == ORDER_YMD ? 0 : 2];
    part month = date->parts[order == ORDER_MDY ? 0 : 1];
    part day = date->parts[order == ORDER_DMY ? 0 : order == ORDER_MDY ? 1 : 2];
    if (year.digits == 2)
        year.value += year.value < 69 ? 2000 : 1900;
    if (year.digits < 2 || year.value == 0 || month.digits > 2 || month.value < 1 ||
        month.value > 12 || day.digits == 0 || day.digits > 2 || day.value < 1 ||
        day.value > days_in[month.value - 1])
        return false;
    if (month.value == 2 && day.value == 29 &&
        (year.value % 4 != 0 || (year.value % 100 == 0 && year.value % 400 != 0)))
        return false;
    int64_t days = days_since_1970(year.value, month.value, day.value);
    *time = days * MICROSECONDS_PER_DAY + date->clock;
    return true;
}

/* Matches eight bytes at once against a form in which 0 stands for any digit. Byte i of `pairs` is
 * then the number that the digits at i and i + 1 make. */
static inline bool matches(const char *text, const char form[static 8], uint8_t pairs[static 8]) {
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    uint64_t word = 0;
    uint64_t wanted = 0;
    uint64_t slack = 0; /* added to a byte, it leaves the high half empty only on a match */
    memcpy(&word, text, sizeof word);
    memcpy(&wanted, form, sizeof wanted);
    for (int at = 0; at < 8; at++)
        slack |= (uint64_t)(form[at] == '0' ? 6 : 15) << 8 * at;
    word = le64toh(word ^ wanted);
    uint64_t joined = htole64(word * 10 + (word >> 8));
    memcpy(pairs, &joined, sizeof joined);
    return ((word | (word + slack)) & each_byte * 0xF0) == 0;
}

/* Most logs write 2024-01-31 or 2024-01-31T09:30:00Z, whose fixed places need no search. */
static inline bool read_plain_iso(span text, writing *date) {
    uint8_t year[8];
    uint8_t day[8];
    uint8_t clock[8] = {0};
    const char *at = text.start;
    bool has_clock = text.length == 19 || (text.length == 20 && at[19] == 'Z');
    if (has_clock ? (at[10] != 'T' && at[10] != ' ') || !matches(at + 11, "00:00:00", clock)
                  : text.length != 10)
        return false;
    if (!matches(at, "0000-00-", year) || !matches(at + 2, "00-00-00", day) || clock[0] > 23 ||
        clock[3] > 59 || clock[6] > 59)
        return false;
    *date =
        (writing){{{year[0] * 100 + year[2], 4}, {day[3], 2}, {day[6], 2}},
                  .clock = ((clock[0] * 60 + clock[3]) * 60 + clock[6]) * MICROSECONDS_PER_SECOND};
    return true;
}

__attribute__((flatten, noinline)) static bool parse_any(span text, date_order order,
                                                         int64_t *time) {
    writing date = {0};
    if (!read_writing(text, &date))
        return false;
    if (date.parts[0].digits == 4)
        order = ORDER_YMD;
    else if (date.parts[0].digits == 0)
        order = ORDER_MDY;
    else if (date.parts[1].digits == 0 && (order != ORDER_YMD || date.parts[2].digits == 4))
        order = ORDER_DMY;
    if (order != ORDER_AUTO)
        return interpret(&date, order, time);

    bool found = false;
    for (order = ORDER_DMY; order <= ORDER_YMD; order++) {
        int64_t meaning = 0;
        if (!interpret(&date, order, &meaning))
            continue;
        if (found && meaning != *time)
            return false;
        *time = meaning;
        found = true;
    }
    return found;
}

__attribute__((flatten)) bool date_parse(span text, date_order order, int64_t *time) {
    writing date;
    return read_plain_iso(text, &date) ? interpret(&date, ORDER_YMD, time)
                                       : parse_any(text, order, time);
}

bool date_needs_order(span text) {
    writing date = {0};
    return read_writing(text, &date) && date.parts[0].digits > 0 && date.parts[0].digits <= 2 &&
           date.parts[1].digits > 0;
}
