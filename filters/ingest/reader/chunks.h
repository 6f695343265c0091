/* Cuts a file's text into chunks of whole rows, which threads can then read side by side. */
#pragma once

#include "filters/ingest/reader/dialect.h"
#include "filters/ingest/reader/tape.h"

enum {
    LONGEST_ROW = 16 << 20,
    LONGEST_SHARED_ID = 4096, /* written once for many rows, each of which costs its length */
};

/* Start it as `{.memory = ...}`; it keeps its buffer from one use to the next. */
typedef struct {
    arena *memory;
    char *text;    /* ends with a line end, and then BYTES_PADDING bytes that can be read */
    size_t length; /* 0 after the last chunk */
    const char *file;
    int64_t line; /* of the first byte, from 1 */
    bool is_last; /* no text follows it */
} chunk;

typedef struct chunker chunker;

/* Starts where the tape stands, after any byte order mark and `skip` more bytes of text. */
status chunker_open(arena *memory, tape *source, const char *encoding, dialect marks, size_t skip,
                    chunker **opened);
/* For a file in which every line end ends a row. */
void chunker_limit_lines(chunker *self, int64_t most);
status chunker_next(chunker *self, chunk *into);

/* Adds the text that follows it in the file, and then a NUL. */
void chunk_append(chunk *self, const chunk *more);
/* Refuses bytes that are not UTF-8 text. */
status chunk_check_text(const chunk *self);
/* The line on which a byte of the chunk stands. */
int64_t chunk_line(const chunk *self, const char *place);

/* As refuse, with the file and the line of `place` before the message. */
#define refuse_at(text, place, ...)                                                                \
    (error_set(__VA_ARGS__),                                                                       \
     error_prefix("%s:%lld", (text)->file, (long long)chunk_line(text, place)), REFUSED)
