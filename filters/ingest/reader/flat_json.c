/* The line end stops every scan, so none counts bytes. Each gives where it ended, or NULL. */

#include "filters/ingest/reader/flat_json.h"

#include "filters/math/digits.h"

#include <stdlib.h>

enum { LONGEST_INTEGER = 18 };

static const char *past_blanks(const char *at) {
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static const char *past_digits(const char *at) {
    const char *start = at;
    while (*at >= '0' && *at <= '9')
        at++;
    return at > start ? at : NULL;
}

static const char *take_text(const char *at, span *text) {
    if (*at++ != '"')
        return NULL;
    const char *end = at;
    while (*end != '"' && *end != '\\' && (uint8_t)*end >= ' ')
        end++;
    *text = (span){at, (size_t)(end - at)};
    return *end == '"' ? end + 1 : NULL;
}

span flat_json_real(arena *memory, double value) {
    char *text = NEW(memory, char, LONGEST_DIGITS);
    return (span){text, (size_t)(digits_number(text, value, false) - text)};
}

static const char *take_number(arena *memory, const char *at, span *cell) {
    const char *digits = at + (*at == '-');
    const char *end = past_digits(digits);
    if (!end || end - digits > LONGEST_INTEGER || (*digits == '0' && end - digits > 1))
        return NULL;
    *cell = (span){at, (size_t)(end - at)};
    if (*end != '.')
        return *at == '-' && *digits == '0' ? NULL : end;
    end = past_digits(end + 1);
    if (end)
        *cell = flat_json_real(memory, strtod(at, NULL));
    return end;
}

static const char *take_value(arena *memory, const char *at, span *cell) {
    if (*at == '"')
        return take_text(at, cell);
    if (*at < 'a')
        return take_number(memory, at, cell);
    const char *word = *at == 't' ? "true" : *at == 'f' ? "false" : "null";
    size_t length = strlen(word);
    *cell = (span){at, *at == 'n' ? 0 : length};
    return strncmp(at, word, length) == 0 ? at + length : NULL;
}

bool flat_json_split(arena *memory, span line, const span *names, int width, span *cells) {
    const char *at = line.start;
    int place = 0;
    for (char opening = '{'; *at == opening; opening = ',') {
        span key;
        at = take_text(past_blanks(at + 1), &key);
        while (at && place < width && !span_equal(key, names[place]))
            cells[place++] = span_of("");
        if (!at || place == width || *past_blanks(at) != ':')
            return false;
        at = take_value(memory, past_blanks(past_blanks(at) + 1), &cells[place++]);
        if (!at)
            return false;
        at = past_blanks(at);
    }
    bool whole = place > 0 && *at == '}' && past_blanks(at + 1) == line.start + line.length;
    while (place < width)
        cells[place++] = span_of("");
    return whole;
}
