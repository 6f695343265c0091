#include "pipes/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { LONGEST_NUMBER = 400, LONGEST_NAME = 64, MOST_LISTED = 40 };

int span_compare(span left, span right) {
    size_t shared = left.length < right.length ? left.length : right.length;
    int order = shared ? memcmp(left.start, right.start, shared) : 0;
    return order ? order : (left.length > right.length) - (left.length < right.length);
}

bool span_is_utf8(span text) {
    for (size_t at = 0; at < text.length;) {
        utf8proc_int32_t letter;
        utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text.start + at,
                                                   (utf8proc_ssize_t)(text.length - at), &letter);
        if (length < 0)
            return false;
        at += (size_t)length;
    }
    return true;
}

char *text_from(arena *memory, span text) {
    char *copy = NEW(memory, char, text.length + 1);
    return text.length ? memcpy(copy, text.start, text.length) : copy;
}

char *text_format_list(arena *memory, const char *format, va_list arguments) {
    int cause = errno;
    va_list copy;
    va_copy(copy, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, copy) + 1;
    va_end(copy);
    char *text = NEW(memory, char, size);
    errno = cause;
    vsnprintf(text, size, format, arguments);
    return text;
}

char *text_format(arena *memory, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(memory, format, arguments);
    va_end(arguments);
    return text;
}

int text_position(const char *const *names, const char *name) {
    for (int i = 0; names && names[i]; i++)
        if (same(names[i], name))
            return i;
    return -1;
}

char *text_join(arena *memory, const char *const *names, const char *between) {
    size_t size = 1;
    for (int i = 0; names && names[i]; i++)
        size += strlen(names[i]) + strlen(between);
    char *text = NEW(memory, char, size);
    char *end = text;
    for (int i = 0; names && names[i]; i++)
        end = stpcpy(stpcpy(end, i ? between : ""), names[i]);
    return text;
}

figure text_count(int64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    figure shown = {0};
    char *end = shown.text;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return shown;
}

figure text_bytes(double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    int unit = 0;
    for (; bytes >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    figure shown;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", unit && bytes < 100, bytes, units[unit]);
    return shown;
}

figure text_seconds(double seconds) {
    figure shown;
    if (seconds < 120)
        snprintf(shown.text, sizeof shown.text, "%.*f s", seconds < 10 ? 2 : 1, seconds);
    else
        snprintf(shown.text, sizeof shown.text, "%.1f min", seconds / 60);
    return shown;
}

/* Copies a decimal number without the space around it. Gives its length, or 0. */
static size_t copy_number(span text, char copy[LONGEST_NUMBER]) {
    while (text.length && isspace((unsigned char)text.start[text.length - 1]))
        text.length--;
    if (text.length == 0 || text.length >= LONGEST_NUMBER)
        return 0;
    memcpy(copy, text.start, text.length);
    copy[text.length] = '\0';
    return strspn(copy, " \t+-.eE0123456789") == text.length ? text.length : 0;
}

bool text_to_real(span text, double *value) {
    char copy[LONGEST_NUMBER];
    size_t length = copy_number(text, copy);
    if (!length)
        return false;
    char *end;
    *value = strtod(copy, &end);
    return end == copy + length && isfinite(*value);
}

bool text_to_integer(span text, int64_t *value) {
    char copy[LONGEST_NUMBER];
    size_t length = copy_number(text, copy);
    if (!length)
        return false;
    char *end;
    errno = 0;
    *value = strtoll(copy, &end, 10);
    return end == copy + length && errno == 0;
}

/* Edits between two names, ignoring case; swapping two neighbours is one edit. */
static int edit_distance(const char *left, const char *right) {
    int rows = (int)strnlen(left, LONGEST_NAME);
    int columns = (int)strnlen(right, LONGEST_NAME);
    uint8_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            int best = i + j;
            if (i && j) {
                best = cost[i - 1][j - 1] + (strncasecmp(left + i - 1, right + j - 1, 1) != 0);
                best = cost[i - 1][j] + 1 < best ? cost[i - 1][j] + 1 : best;
                best = cost[i][j - 1] + 1 < best ? cost[i][j - 1] + 1 : best;
            }
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1] &&
                cost[i - 2][j - 2] + 1 < best)
                best = cost[i - 2][j - 2] + 1;
            cost[i][j] = (uint8_t)best;
        }
    return cost[rows][columns];
}

static const char *nearest_name(const char *name, const char *const *known) {
    const char *nearest = NULL;
    int least = (int)strnlen(name, LONGEST_NAME) / 3 + 1;
    for (int i = 0; known && known[i]; i++) {
        const char *family_end = strchr(known[i], '.');
        bool lacks_family = family_end && same(family_end + 1, name);
        int distance = lacks_family ? 0 : edit_distance(name, known[i]);
        if (distance < least) {
            least = distance;
            nearest = known[i];
        }
    }
    return nearest;
}

void error_unknown(const char *kind, const char *name, const char *const *known) {
    SCRATCH(scratch);
    const char *nearest = nearest_name(name, known);
    const char *listed[MOST_LISTED + 2] = {0};
    for (int i = 0; i <= MOST_LISTED && known && known[i]; i++)
        listed[i] = i < MOST_LISTED ? known[i] : "...";
    if (nearest)
        error_set("unknown %s '%.200s'; did you mean '%s'?", kind, name, nearest);
    else if (listed[0])
        error_set("unknown %s '%.200s'; choose from %s", kind, name,
                  text_join(scratch, listed, ", "));
    else
        error_set("unknown %s '%.200s'; there are none", kind, name);
}
