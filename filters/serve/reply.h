/* An answer on its way out. JSON is written straight into one buffer.
 *
 *     reply_open(out, NULL, '{');
 *     reply_text(out, "user", id);
 *     reply_close(out, '}');
 *
 * `key` is a plain name that needs no escaping, or NULL inside an array. Commas see to themselves.
 */
#pragma once

#include "pipes/table.h"

enum { MOST_REPLY_HEADERS = 12 };

typedef struct {
    int code;         /* 200 unless set */
    const char *type; /* application/json unless set */
    int header_count;
    const char *headers[MOST_REPLY_HEADERS][2];

    arena *memory;
    char *bytes;
    size_t length;
    size_t room;
} reply;

/* Both texts must last as long as the request. Headers survive an error. */
void reply_header(reply *self, const char *name, const char *value);

/* As refuse, with a status of its own: `return reply_refuse(out, 404, "no such event");` */
#define reply_refuse(self, http_code, ...) ((self)->code = (http_code), refuse(__VA_ARGS__))

/* Bytes as they are, for a body that is not JSON. */
void reply_append(reply *self, span bytes);

void reply_open(reply *self, const char *key, char bracket);
void reply_close(reply *self, char bracket);
/* A key that may need escaping; give the value that follows NULL for its own. */
void reply_key(reply *self, span key);
void reply_text(reply *self, const char *key, span text);
void reply_integer(reply *self, const char *key, int64_t value);
void reply_flag(reply *self, const char *key, bool value);
void reply_null(reply *self, const char *key);
/* The next three write null for what is missing. `single` is as in digits_number. */
void reply_number(reply *self, const char *key, double value, bool single);
void reply_time(reply *self, const char *key, int64_t microseconds);
void reply_cell(reply *self, const char *key, const column *source, int64_t row);

/* {"error": {"status": code, "message": the current error message}} */
void reply_error(reply *self, int code);
