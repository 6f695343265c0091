#include "filters/write/format.h"

#include "filters/math/digits.h"
#include "pipes/files.h"

#include <math.h>

const char *const text_form_names[] = {"csv", "tsv", "jsonl", NULL};

enum {
    FLUSH_BYTES = 1 << 16,
    ROWS_AHEAD = 8,
    SHORT_COPY = 16, /* short texts are copied as this many bytes, in one instruction */
    WORD_MARGIN = 3, /* two quotes and an apostrophe */
};

/* A word, quoted and escaped. Most ids fit in place, and so cost one cache miss and not two. */
typedef union {
    struct {
        char text[SHORT_COPY - 1];
        uint8_t length; /* 0 for a word that is kept apart */
    } near;
    struct {
        int64_t start;
        int32_t length;
    } apart;
} rendered;

/* What is prepared for a column, so that writing a cell is mostly copying. */
typedef struct {
    column_type type;
    span before; /* the separator, and in JSON the key */
    uint64_t serial;
    int32_t count;
    rendered *words; /* [count], by code */
    char *bytes;     /* [used]: the words that are kept apart */
    int64_t used;
    size_t longest;
} field;

struct formatter {
    arena *memory;
    FILE *file;
    const char *name;
    text_form form;
    bool guard;
    int width;
    field *fields; /* [width]; NULL before the header */
    span missing;
    span ending;
    char *buffer;
};

formatter *formatter_new(arena *memory, FILE *file, const char *name, text_form form, bool guard) {
    formatter *self = NEW(memory, formatter, 1);
    *self = (formatter){.memory = memory, .file = file, .name = name, .form = form, .guard = guard};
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

char *format_json_text(char *to, span word) {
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
    return self->form == FORMAT_JSONL ? format_json_text(to, word) : put_csv_word(self, to, word);
}

static void render_new_words(const formatter *self, field *cells, const dictionary *words) {
    if (cells->serial != words->serial) {
        cells->serial = words->serial;
        cells->count = 0;
        cells->used = 0;
    }
    cells->words =
        arena_reserve(self->memory, cells->words, (size_t)words->count, sizeof(rendered));
    for (; cells->count < words->count; cells->count++) {
        span word = dictionary_word(words, cells->count);
        cells->bytes =
            arena_reserve(self->memory, cells->bytes, (size_t)cells->used + room_for(word), 1);
        char *start = cells->bytes + cells->used;
        size_t length = (size_t)(put_word(self, start, word) - start);
        rendered *slot = memset(&cells->words[cells->count], 0, sizeof *slot);
        if (length < SHORT_COPY) {
            memcpy(slot->near.text, start, length);
            slot->near.length = (uint8_t)length;
        } else {
            slot->apart.start = cells->used;
            slot->apart.length = (int32_t)length;
            cells->used += (int64_t)length;
        }
        if (length > cells->longest)
            cells->longest = length;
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
        const rendered *word = &cells->words[code];
        if (word->near.length > 0)
            return put_text(to, (span){(const char *)word, word->near.length});
        return put_text(to, (span){cells->bytes + word->apart.start, (size_t)word->apart.length});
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

static char *put_row(const formatter *self, char *to, const table *rows, int64_t row) {
    int64_t later = row + ROWS_AHEAD < rows->rows ? row + ROWS_AHEAD : row;
    for (int at = 0; at < rows->width; at++) {
        const field *cells = &self->fields[at];
        const column *source = rows->columns[at];
        if (source->type == COLUMN_TEXT && source->codes[later] != NO_CODE)
            __builtin_prefetch(&cells->words[source->codes[later]]);
        to = put_cell(self, put_text(to, cells->before), cells, source, row);
    }
    return put_text(to, self->ending);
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
        for (; row < rows->rows && to < self->buffer + FLUSH_BYTES; row++)
            to = put_row(self, to, rows, row);
        fwrite(self->buffer, 1, (size_t)(to - self->buffer), self->file);
    }
    return ferror(self->file) ? cannot_write(self->name) : OK;
}

status format_arrange(const char *const *names, const char *key, const table *batch, table *shown) {
    table_resize(shown, batch->rows);
    if (*key)
        dictionary_add(table_add(shown, "round", COLUMN_TEXT, NULL)->words, span_of(key));
    for (int at = 0; names ? names[at] != NULL : at < batch->width; at++) {
        const char *name = names ? names[at] : batch->columns[at]->name;
        if (*key && same(name, "round")) {
            if (table_find(batch, name))
                return refuse("the column 'round' clashes with the rounds' keys; rename it with "
                              "clean.select");
            continue;
        }
        column *source = names ? NULL : batch->columns[at];
        if (!source)
            TRY(table_require(batch, name, &source));
        table_share(shown, name, source);
    }
    return OK;
}
