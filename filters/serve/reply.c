#include "filters/serve/reply.h"

#include "filters/math/digits.h"
#include "filters/write/format.h"
#include "pipes/events.h"

#include <math.h>

enum { LEAST_ROOM = 4096, PUNCTUATION = 8 };

void reply_header(reply *self, const char *name, const char *value) {
    if (self->header_count == MOST_REPLY_HEADERS)
        return;
    self->headers[self->header_count][0] = name;
    self->headers[self->header_count++][1] = value;
}

static char *make_room(reply *self, size_t bytes) {
    if (self->length + bytes >= self->room) {
        self->room = 2 * self->length + bytes + LEAST_ROOM;
        self->bytes = arena_resize(self->memory, self->bytes, self->room, 1);
    }
    return self->bytes + self->length;
}

/* Writes what comes before a value of up to so many bytes, and gives the value's place. */
static char *begin(reply *self, const char *key, size_t bytes) {
    size_t key_length = key ? strlen(key) : 0;
    char *to = make_room(self, key_length + bytes + PUNCTUATION);
    if (self->length > 0 && to[-1] != '{' && to[-1] != '[' && to[-1] != ':')
        *to++ = ',';
    if (!key)
        return to;
    *to++ = '"';
    to = mempcpy(to, key, key_length);
    return mempcpy(to, "\":", 2);
}

static void end(reply *self, const char *at) {
    self->length = (size_t)(at - self->bytes);
}

static void put_literal(reply *self, const char *key, span text) {
    end(self, mempcpy(begin(self, key, text.length), text.start, text.length));
}

void reply_append(reply *self, span bytes) {
    if (bytes.length > 0)
        end(self, mempcpy(make_room(self, bytes.length), bytes.start, bytes.length));
}

void reply_open(reply *self, const char *key, char bracket) {
    put_literal(self, key, (span){&bracket, 1});
}

void reply_close(reply *self, char bracket) {
    reply_append(self, (span){&bracket, 1});
}

void reply_key(reply *self, span key) {
    reply_text(self, NULL, key);
    reply_close(self, ':');
}

void reply_text(reply *self, const char *key, span text) {
    end(self, format_json_text(begin(self, key, text.length * LONGEST_ESCAPE), text));
}

void reply_integer(reply *self, const char *key, int64_t value) {
    end(self, digits_integer(begin(self, key, LONGEST_DIGITS), value));
}

void reply_flag(reply *self, const char *key, bool value) {
    put_literal(self, key, span_of(value ? "true" : "false"));
}

void reply_null(reply *self, const char *key) {
    put_literal(self, key, span_of("null"));
}

void reply_number(reply *self, const char *key, double value, bool single) {
    if (isfinite(value))
        end(self, digits_number(begin(self, key, LONGEST_DIGITS), value, single));
    else
        reply_null(self, key);
}

void reply_time(reply *self, const char *key, int64_t microseconds) {
    char text[LONGEST_DIGITS];
    if (microseconds == NO_INTEGER)
        reply_null(self, key);
    else
        reply_text(self, key, (span){text, (size_t)(digits_time(text, microseconds) - text)});
}

void reply_cell(reply *self, const char *key, const column *source, int64_t row) {
    if (column_missing(source, row))
        reply_null(self, key);
    else if (source->type == COLUMN_TEXT)
        reply_text(self, key, dictionary_word(source->words, source->codes[row]));
    else if (source->type == COLUMN_NUMBER)
        reply_number(self, key, source->numbers[row], source->single);
    else if (source->type == COLUMN_TIME)
        reply_time(self, key, source->integers[row]);
    else
        reply_integer(self, key, source->integers[row]);
}

void reply_error(reply *self, int code) {
    /* A message may quote text that was cut in the middle of a letter. */
    json_t *message = json_of_text(error_message());
    self->code = code;
    self->type = NULL;
    self->length = 0;
    reply_open(self, NULL, '{');
    reply_open(self, "error", '{');
    reply_integer(self, "status", code);
    reply_text(self, "message", span_of(json_string_value(message)));
    reply_append(self, span_of("}}"));
    json_decref(message);
}
