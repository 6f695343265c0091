/* Small helpers for strings: C strings for names, spans for users' data. */
#pragma once

#include "pipes/arena.h"

#include <stdarg.h>
#include <string.h>

/* Bytes that live elsewhere, with no terminator. An empty one may have no start. */
typedef struct {
    const char *start;
    size_t length;
} span;

/* For "%.*s" in a message; cuts long text short. */
#define SHOW(text) (int)((text).length < 80 ? (text).length : 80), (text).start

/* A list of names that ends in NULL. */
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline bool same(const char *left, const char *right) {
    return strcmp(left, right) == 0;
}

static inline span span_of(const char *text) {
    return (span){text, strlen(text)};
}

static inline bool span_equal(span left, span right) {
    return left.length == right.length &&
           (!left.length || memcmp(left.start, right.start, left.length) == 0);
}

/* Byte order, as memcmp. */
int span_compare(span left, span right);
bool span_is_utf8(span text);

char *text_from(arena *memory, span text);
char *text_format(arena *memory, const char *format, ...) PRINTF_LIKE(2);
char *text_format_list(arena *memory, const char *format, va_list arguments);
/* Where `name` stands in a list that ends in NULL, or -1. */
int text_position(const char *const *names, const char *name);
char *text_join(arena *memory, const char *const *names, const char *between);

/* Figures for people, returned by value: `printf("%s rows", text_count(rows).text)`. */
typedef struct {
    char text[32];
} figure;
figure text_count(int64_t count); /* 1,234,567 */
figure text_bytes(double bytes);  /* 12.3 MB */
figure text_seconds(double seconds);

/* The whole text must be a finite number as C writes them; space around it is allowed. */
bool text_to_real(span text, double *value);
bool text_to_integer(span text, int64_t *value);

/* Sets the message "unknown <kind> 'x'; did you mean 'y'?", or lists the known names. */
void error_unknown(const char *kind, const char *name, const char *const *known);
#define refuse_unknown(kind, name, known) (error_unknown(kind, name, known), REFUSED)
