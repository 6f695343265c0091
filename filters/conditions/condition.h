/* A test on one column, such as `rating >= 4`, `Invoice starts_with C` or `x in a, b`. */
#pragma once

#include "pipes/text.h"

#include <regex.h>

typedef enum {
    TEST_EQUAL,
    TEST_BELOW,
    TEST_AT_MOST,
    TEST_ABOVE,
    TEST_AT_LEAST,
    TEST_IN,
    TEST_STARTS,
    TEST_ENDS,
    TEST_CONTAINS,
    TEST_MATCHES,
    TEST_MISSING,
} test_kind;

/* A value as written, and every way in which it can be read. */
typedef struct {
    span text;
    bool quoted;
    bool is_number;
    bool is_integer;
    bool is_time;
    double number;
    int64_t integer;
    int64_t time; /* microseconds */
} literal;

typedef struct {
    const char *text;
    const char *column;
    test_kind kind;
    bool negated;
    int count;
    literal *values; /* [count] */
    regex_t *pattern;
} condition;

/* Refuses text that is not a condition, saying what one looks like. */
status condition_parse(arena *memory, const char *text, condition *parsed);
/* For a stranger's text. It also refuses a regular expression, which can take any time and memory,
 * even to compile. */
status condition_parse_plain(arena *memory, const char *text, condition *parsed);

/* A POSIX extended regular expression, which the arena frees. `flags` are regcomp's. */
status pattern_compile(arena *memory, const char *source, int flags, regex_t **pattern);

static inline bool condition_orders(const condition *self) {
    return self->kind >= TEST_BELOW && self->kind <= TEST_AT_LEAST;
}
