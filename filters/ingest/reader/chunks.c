#include "filters/ingest/reader/chunks.h"

#include "filters/ingest/reader/decoder.h"
#include "filters/math/bytes.h"

#include <sys/param.h>
#include <utf8proc.h>

/* A chunk, its cells and its columns fit in a core's own cache together. */
enum { CHUNK_BYTES = 256 << 10 };

struct chunker {
    decoder *source;
    dialect marks;
    bool ended;
    int64_t most_lines; /* of a chunk; 0 for any number */
    chunk rest;         /* read, and not yet handed out */
};

int64_t chunk_line(const chunk *self, const char *place) {
    return self->line + bytes_count_lines(self->text, (size_t)(place - self->text));
}

status chunk_check_text(const chunk *self) {
    enum { STRETCH = 1024 };
    const char *end = self->text + self->length;
    for (const char *at = self->text; at < end;) {
        const char *stop = end - at > STRETCH ? at + STRETCH : end;
        if (bytes_are_plain(at, (size_t)(stop - at)))
            at = stop;
        while (at < stop) {
            utf8proc_int32_t point = 0;
            utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)at, end - at, &point);
            if (size < 1 || point == 0)
                return refuse_at(self, at,
                                 "byte 0x%02X is not UTF-8 text; set the option 'encoding', such "
                                 "as CP1252, CP949 or UTF-16, or 'encodings' for single files",
                                 (uint8_t)*at);
            at += size;
        }
    }
    return OK;
}

static void reserve(chunk *self, size_t length) {
    self->text = arena_reserve(self->memory, self->text, length + 1 + BYTES_PADDING, 1);
}

void chunk_append(chunk *self, const chunk *more) {
    reserve(self, self->length + more->length);
    memcpy(self->text + self->length, more->text, more->length);
    self->length += more->length;
    self->text[self->length] = '\0';
}

static status fill(chunker *self, chunk *into, size_t length) {
    reserve(into, length + LEAST_ROOM);
    while (!self->ended && into->length < length) {
        size_t got = 0;
        status result = decoder_read(self->source, into->text + into->length,
                                     length + LEAST_ROOM - into->length, &got);
        into->length += got;
        TRY_AT(result, "%s:%lld", into->file,
               (long long)chunk_line(into, into->text + into->length));
        self->ended = got == 0;
    }
    return OK;
}

static bool opens_cell(const dialect *marks, const char *text, const char *quote) {
    span separator = marks->separator;
    for (const char *at = quote;; at--) {
        if (at == text || is_line_end(at[-1]) || (is_blank(at[-1]) && dialect_is_spaced(marks)))
            return true;
        if ((size_t)(at - text) >= separator.length &&
            span_equal((span){at - separator.length, separator.length}, separator))
            return true;
        if (!is_blank(at[-1]))
            return false;
    }
}

/* The last line end that is outside quotes, or NULL. */
static const char *last_row_end(const dialect *marks, const char *text, const char *end) {
    const char *found = NULL;
    for (const char *at = text; at < end;) {
        const char *quote = marks->quotes ? memchr(at, '"', (size_t)(end - at)) : NULL;
        const char *back = quote ? quote : end;
        while (back > at && !is_line_end(back[-1]))
            back--;
        if (back > at)
            found = back - 1;
        if (quote && opens_cell(marks, text, quote))
            quote = closing_quote(quote, end);
        at = quote ? quote + 1 : end;
    }
    return found;
}

/* Reads on until the chunk holds a whole row, and gives the length of its whole rows. */
static status fill_rows(chunker *self, chunk *into, size_t *whole) {
    for (size_t length = CHUNK_BYTES; length <= LONGEST_ROW; length *= 2) {
        TRY(fill(self, into, length));
        if (self->ended) {
            if (into->length > 0 && !is_line_end(into->text[into->length - 1]))
                into->text[into->length++] = '\n';
            *whole = into->length;
            return OK;
        }
        const char *end = into->text + into->length;
        end -= end[-1] == '\r'; /* its LF may be still to come */
        const char *last = last_row_end(&self->marks, into->text, end);
        if (last) {
            *whole = (size_t)(last + 1 - into->text);
            return OK;
        }
    }
    return refuse_at(into, into->text, "the row is longer than %d MB; is a quote left open?",
                     LONGEST_ROW >> 20);
}

/* Makes `to` what follows the first `length` bytes of `from`, which may be the same chunk. */
static void copy_after(chunk *to, const chunk *from, size_t length) {
    size_t left = from->length - length;
    to->line = chunk_line(from, from->text + length);
    to->file = from->file;
    reserve(to, left);
    memmove(to->text, from->text + length, left);
    to->length = left;
}

void chunker_limit_lines(chunker *self, int64_t most) {
    self->most_lines = most;
}

static size_t length_of_lines(const char *text, size_t whole, int64_t lines) {
    for (size_t at = 1; at < whole; at++)
        if (is_line_end(text[at - 1]) && !is_line_end(text[at]) && --lines == 0)
            return at;
    return whole;
}

status chunker_next(chunker *self, chunk *into) {
    size_t whole = 0;
    copy_after(into, &self->rest, 0);
    TRY(fill_rows(self, into, &whole));
    if (self->most_lines)
        whole = length_of_lines(into->text, whole, self->most_lines);
    copy_after(&self->rest, into, whole);
    into->length = whole;
    if (self->rest.length == 0)
        TRY(fill(self, &self->rest, 1));
    into->is_last = self->rest.length == 0;
    return OK;
}

status chunker_open(arena *memory, tape *source, const char *encoding, dialect marks, size_t skip,
                    chunker **opened) {
    static const char order_mark[] = "\ufeff";
    const size_t mark_length = sizeof order_mark - 1;
    chunker *self = NEW(memory, chunker, 1);
    chunk *rest = &self->rest;
    self->marks = marks;
    *rest = (chunk){.memory = memory, .file = tape_name(source), .line = 1};
    TRY_AT(decoder_open(memory, source, encoding, &self->source), "%s", rest->file);
    TRY(fill(self, rest, mark_length + skip));
    if (rest->length >= mark_length && memcmp(rest->text, order_mark, mark_length) == 0)
        skip += mark_length;
    copy_after(rest, rest, MIN(skip, rest->length));
    *opened = self;
    return OK;
}
