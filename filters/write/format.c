#include "filters/write/format.h"

#include "filters/math/digits.h"

#include <math.h>

const char *const text_form_names[] = {"csv", "tsv", "jsonl", NULL};

enum {
    FLUSH_BYTES = 1 << 18,
    SHORT_COPY = 16,    /* short texts are copied as this many bytes, in one instruction */
    LONGEST_ESCAPE = 6, /* \u001f */
    WORD_MARGIN = 3,    /* two quotes and an apostrophe */
};

/* What is prepared for a column, so that writing a cell is mostly copying. */
typedef struct {
    column_type type;
    span before; /* the separator, and in JSON the key */
    uint64_t serial;
    int32_t count;
    int64_t *ends; /* [count + 1]: the dictionary's words, quoted and escaped */
    char *bytes;
    size_t longest;
} field;

struct formatter {
    arena *memory;
    FILE *file;
    text_form form;
    bool guard;
    int width;
    field *fields; /* [width]; NULL before the header */
    span missing;
    span ending;
    char *buffer;
};

formatter *formatter_new(arena *memory, FILE *file, text_form form, bool guard) {
    formatter *self = NEW(memory, formatter, 1);
    *self = (formatter){.memory = memory, .file = file, .form = form, .guard = guard};
    return self;
}

static bool holds_any(span word, const char *bytes) {
    for (; *bytes; bytes++)
        if (memchr(word.start, *bytes, word.length))
            return true;
    return false;
}

static bool is_formula(span word) {
    if (word.length == 0)
        return false;
    span first = {word.start, 1};
    return *word.start == '=' || (holds_any(first, "+-@") && holds_any(word, "(|!"));
}

static char *put_csv_word(const formatter *self, char *to, span word) {
    bool quoted = word.length == 0 || *word.start == ' ' || word.start[word.length - 1] == ' ' ||
                  holds_any(word, self->form == FORMAT_TSV ? "\t\"\r\n" : ",\t\"\r\n");
    if (quoted)
        *to++ = '"';
    if (self->guard && is_formula(word))
        *to++ = '\'';
    for (size_t at = 0; at < word.length; at++) {
        if (word.start[at] == '"')
            *to++ = '"';
        *to++ = word.start[at];
    }
    if (quoted)
        *to++ = '"';
    return to;
}

static char *put_json_word(char *to, span word) {
    *to++ = '"';
    for (size_t at = 0; at < word.length; at++) {
        unsigned char byte = (unsigned char)word.start[at];
        if (byte < ' ') {
            to += snprintf(to, LONGEST_ESCAPE + 1, "\\u%04x", byte);
            continue;
        }
        if (byte == '"' || byte == '\\')
            *to++ = '\\';
        *to++ = (char)byte;
    }
    *to++ = '"';
    return to;
}

static size_t room_for(span word) {
    return word.length * LONGEST_ESCAPE + WORD_MARGIN + SHORT_COPY;
}

static char *put_word(const formatter *self, char *to, span word) {
    return self->form == FORMAT_JSONL ? put_json_word(to, word) : put_csv_word(self, to, word);
}

static void render_new_words(const formatter *self, field *cells, const dictionary *words) {
    if (cells->serial != words->serial)
        cells->count = 0;
    cells->serial = words->serial;
    cells->ends =
        arena_reserve(self->memory, cells->ends, (size_t)words->count + 1, sizeof(int64_t));
    for (; cells->count < words->count; cells->count++) {
        span word = dictionary_word(words, cells->count);
        int64_t start = cells->ends[cells->count];
        cells->bytes = arena_reserve(self->memory, cells->bytes, (size_t)start + room_for(word), 1);
        int64_t end = put_word(self, cells->bytes + start, word) - cells->bytes;
        cells->ends[cells->count + 1] = end;
        if ((size_t)(end - start) > cells->longest)
            cells->longest = (size_t)(end - start);
    }
}

/* A copy that `put_text` may read past the end of. */
static span padded(arena *memory, const char *text) {
    span original = span_of(text);
    char *copy = NEW(memory, char, original.length + SHORT_COPY);
    memcpy(copy, original.start, original.length);
    return (span){copy, original.length};
}

static char *put_text(char *to, span text) {
    if (text.length <= SHORT_COPY)
        memcpy(to, text.start, SHORT_COPY);
    else
        memcpy(to, text.start, text.length);
    return to + text.length;
}

static void begin(formatter *self, const table *rows) {
    arena *memory = self->memory;
    bool json = self->form == FORMAT_JSONL;
    /* A lone empty cell would be a blank line, which readers skip. */
    const char *blank = rows->width == 1 ? "\"\"" : "";
    const char *separator = self->form == FORMAT_TSV ? "\t" : ",";
    self->missing = padded(memory, json ? "null" : blank);
    self->ending = padded(memory, json ? "}\n" : "\n");
    self->width = rows->width;
    self->fields = NEW(memory, field, rows->width);
    for (int at = 0; at < rows->width; at++) {
        span plain = span_of(rows->columns[at]->name);
        char *name = NEW(memory, char, room_for(plain));
        put_word(self, name, plain);
        const char *before = at > 0 ? separator : "";
        if (json)
            before = text_format(memory, "%s%s:", at > 0 ? "," : "{", name);
        else
            fprintf(self->file, "%s%s%s", before, name, at == rows->width - 1 ? "\n" : "");
        self->fields[at] = (field){
            .type = rows->columns[at]->type,
            .before = padded(memory, before),
            .longest = LONGEST_DIGITS,
        };
    }
}

static char *put_time(const formatter *self, char *to, int64_t time) {
    if (self->form != FORMAT_JSONL)
        return digits_time(to, time);
    *to++ = '"';
    to = digits_time(to, time);
    *to++ = '"';
    return to;
}

static char *put_cell(const formatter *self, char *to, const field *cells, const column *source,
                      int64_t row) {
    if (source->type == COLUMN_TEXT) {
        int32_t code = source->codes[row];
        if (code == NO_CODE)
            return put_text(to, self->missing);
        int64_t start = cells->ends[code];
        return put_text(to, (span){cells->bytes + start, (size_t)(cells->ends[code + 1] - start)});
    }
    if (source->type == COLUMN_NUMBER) {
        double value = source->numbers[row];
        /* JSON has no infinity. */
        bool missing = self->form == FORMAT_JSONL ? !isfinite(value) : isnan(value);
        return missing ? put_text(to, self->missing) : digits_number(to, value, source->single);
    }
    int64_t value = source->integers[row];
    if (value == NO_INTEGER)
        return put_text(to, self->missing);
    return source->type == COLUMN_TIME ? put_time(self, to, value) : digits_integer(to, value);
}

/* Renders the words not seen before, and makes room for the longest possible row. */
static status prepare(formatter *self, const table *rows) {
    if (rows->width != self->width)
        return refuse("the rows had %d columns, and now have %d", self->width, rows->width);
    size_t longest_row = SHORT_COPY;
    for (int at = 0; at < rows->width; at++) {
        const column *source = rows->columns[at];
        field *cells = &self->fields[at];
        if (source->type != cells->type)
            return refuse("column '%s' changed its type", source->name);
        if (source->type == COLUMN_TEXT)
            render_new_words(self, cells, source->words);
        longest_row += cells->before.length + cells->longest + SHORT_COPY;
    }
    self->buffer = arena_reserve(self->memory, self->buffer, FLUSH_BYTES + longest_row, 1);
    return OK;
}

status formatter_write(formatter *self, const table *rows) {
    if (rows->width == 0)
        return OK;
    if (!self->fields)
        begin(self, rows);
    TRY(prepare(self, rows));
    for (int64_t row = 0; row < rows->rows && !ferror(self->file);) {
        char *to = self->buffer;
        for (; row < rows->rows && to < self->buffer + FLUSH_BYTES; row++) {
            for (int at = 0; at < rows->width; at++) {
                to = put_text(to, self->fields[at].before);
                to = put_cell(self, to, &self->fields[at], rows->columns[at], row);
            }
            to = put_text(to, self->ending);
        }
        fwrite(self->buffer, 1, (size_t)(to - self->buffer), self->file);
    }
    return ferror(self->file) ? fail("cannot write: %m") : OK;
}
