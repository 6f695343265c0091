/* How a file marks its cells. */
#pragma once

#include "pipes/text.h"

typedef struct {
    span separator; /* " " stands for any run of spaces and tabs */
    bool quotes;    /* a cell that opens with " runs to the closing one, and "" in it is one " */
    bool verbatim;  /* every line that is not blank is a row, even one of empty cells or names */
} dialect;

static inline bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static inline bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

static inline bool dialect_is_spaced(const dialect *self) {
    return span_equal(self->separator, (span){" ", 1});
}

/* The quote that closes the cell opened at `opening`, or NULL if none comes before `end`. */
static inline const char *closing_quote(const char *opening, const char *end) {
    const char *quote = opening;
    for (;;) {
        quote = memchr(quote + 1, '"', (size_t)(end - quote - 1));
        if (!quote || quote + 1 == end || quote[1] != '"')
            return quote;
        quote++;
    }
}
