#include "filters/ingest/reader/grid.h"

#include "filters/math/bytes.h"

/* Walks the places where a cell may end. */
typedef struct {
    const uint64_t *marks;
    uint64_t bits; /* the marks still to come in this block of 64 bytes */
    char *block;
} walk;

static inline char *next_mark(walk *self) {
    while (self->bits == 0) {
        self->bits = *++self->marks;
        self->block += 64;
    }
    char *mark = self->block + __builtin_ctzll(self->bits);
    self->bits &= self->bits - 1;
    return mark;
}

/* The first separator or line end from `from` on. The chunk's last byte is always one. */
static inline char *next_stop(walk *self, const char *from, span separator) {
    for (;;) {
        char *mark = next_mark(self);
        if (mark >= from && (separator.length == 1 || is_line_end(*mark) ||
                             strncmp(mark, separator.start, separator.length) == 0))
            return mark;
    }
}

static inline span trim(const char *start, const char *end) {
    while (start < end && is_blank(*start))
        start++;
    while (start < end && is_blank(end[-1]))
        end--;
    return (span){start, (size_t)(end - start)};
}

/* Pads with spaces, so that no line end is left to be counted twice. */
static span unescape(char *start, const char *end) {
    char *to = memchr(start, '"', (size_t)(end - start));
    if (!to)
        return (span){start, (size_t)(end - start)};
    for (const char *from = to; from < end; from += *from == '"' ? 2 : 1)
        *to++ = *from;
    memset(to, ' ', (size_t)(end - to));
    return (span){start, (size_t)(to - start)};
}

static inline bool all_empty(const span *cell, const span *end) {
    while (cell < end && cell->length == 0)
        cell++;
    return cell == end;
}

static walk start_walk(grid *self, const chunk *text, const dialect *how) {
    char first = how->separator.start[0];
    self->marks = arena_reserve(self->memory, self->marks, text->length / 64 + 1, sizeof(uint64_t));
    size_t most = bytes_mark(text->text, text->length, first, dialect_is_spaced(how) ? '\t' : first,
                             self->marks);
    self->cells = arena_reserve(self->memory, self->cells, most + 1, sizeof(span));
    self->starts = arena_reserve(self->memory, self->starts, most + 1, sizeof(int32_t));
    self->rows = 0;
    return (walk){self->marks, self->marks[0], text->text};
}

static status refuse_quote(const chunk *text, const char *opening, const char *fault) {
    return refuse_at(text, opening,
                     "%s; double a quote inside a cell, or set the option 'quotes' to false",
                     fault);
}

status grid_split(grid *self, chunk *text, const dialect *how) {
    const span separator = how->separator;
    const bool spaced = dialect_is_spaced(how);
    const char *end = text->text + text->length;
    walk stops = start_walk(self, text, how);
    span *row = self->cells;
    span *cell = row;
    bool is_full = true;
    for (char *at = text->text; at < end;) {
        char *stop = next_stop(&stops, at, separator);
        span found = {at, (size_t)(stop - at)};
        /* One comparison at each end clears most cells of both blanks and quotes. */
        bool bare = stop > at && (uint8_t)*at > '"' && (uint8_t)stop[-1] > ' ';
        if (!bare) {
            found = trim(at, stop);
            /* The LF of a CRLF is an empty line, not a cell. */
            is_full &= cell == row && stop == at && is_line_end(*stop);
        }
        if (!bare && found.length > 0 && *found.start == '"' && how->quotes) {
            const char *closing = closing_quote(found.start, end);
            if (!closing)
                return refuse_quote(text, found.start, "a quote is never closed");
            if (stop < closing)
                stop = next_stop(&stops, closing, separator);
            if (trim(closing + 1, stop).length > 0)
                return refuse_quote(text, found.start, "a quoted cell has text after its end");
            *cell++ = unescape(at + (found.start - at) + 1, closing);
        } else if (found.length > 0 || !spaced) {
            *cell++ = found;
        }
        if (!is_line_end(*stop)) {
            at = stop + separator.length;
            continue;
        }
        at = stop + 1;
        if (how->verbatim ? cell - row <= 1 && found.length == 0 : all_empty(row, cell))
            cell = row;
        else
            self->starts[++self->rows] = (int32_t)(cell - self->cells);
        row = cell;
    }
    self->is_full = is_full;
    return OK;
}
