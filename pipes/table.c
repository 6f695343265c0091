#include "pipes/table.h"

#include <math.h>

const char *const column_type_names[] = {"text", "integer", "number", "time", NULL};

table *table_new(arena *memory) {
    table *self = NEW(memory, table, 1);
    self->memory = memory;
    return self;
}

column *table_share(table *self, const char *name, const column *source) {
    column *added = arena_copy(self->memory, source, sizeof *source);
    added->name = text_from(self->memory, span_of(name));
    added->borrowed = true;
    PUSH(self->memory, self->columns, self->width) = added;
    return added;
}

column *table_add(table *self, const char *name, column_type type, dictionary *words) {
    column *added = table_share(self, name, &(column){.type = type});
    if (type == COLUMN_TEXT)
        added->words = words ? words : dictionary_new(self->memory, "");
    added->data = arena_alloc(self->memory, (size_t)self->rows, column_size(type));
    added->borrowed = false;
    return added;
}

static table *blank_rows(arena *memory, const table *source, int64_t rows) {
    table *self = table_new(memory);
    self->rows = rows;
    for (int i = 0; i < source->width; i++) {
        const column *from = source->columns[i];
        table_add(self, from->name, from->type, from->words)->single = from->single;
    }
    return self;
}

table *table_like(arena *memory, const table *source) {
    return blank_rows(memory, source, 0);
}

table *table_view(arena *memory, const table *source, int64_t first, int64_t count) {
    table *self = table_new(memory);
    self->rows = count;
    for (int i = 0; i < source->width; i++) {
        column *shared = table_share(self, source->columns[i]->name, source->columns[i]);
        shared->data = (char *)shared->data + (size_t)first * column_size(shared->type);
    }
    return self;
}

table *table_take(arena *memory, const table *source, const int64_t *rows, int64_t count) {
    table *self = blank_rows(memory, source, count);
    for (int i = 0; i < source->width; i++) {
        const column *from = source->columns[i];
        column *to = self->columns[i];
        for (int64_t row = 0; row < count; row++) {
            if (rows[row] < 0)
                column_set_missing(to, row);
            else if (from->type == COLUMN_TEXT)
                to->codes[row] = from->codes[rows[row]];
            else if (from->type == COLUMN_NUMBER)
                to->numbers[row] = from->numbers[rows[row]];
            else
                to->integers[row] = from->integers[rows[row]];
        }
    }
    return self;
}

table *table_where(arena *memory, const table *source, const uint8_t *marks, uint8_t wanted) {
    SCRATCH(scratch);
    int64_t *rows = NEW(scratch, int64_t, source->rows);
    int64_t count = 0;
    for (int64_t row = 0, end = source->rows; row < end; row++) {
        rows[count] = row;
        count += marks[row] == wanted;
    }
    return table_take(memory, source, rows, count);
}

void table_resize(table *self, int64_t rows) {
    for (int i = 0; i < self->width && rows > self->rows; i++) {
        column *each = self->columns[i];
        size_t size = column_size(each->type);
        if (each->borrowed)
            each->data = arena_copy(self->memory, each->data, (size_t)self->rows * size);
        each->borrowed = false;
        each->data = arena_reserve(self->memory, each->data, (size_t)rows, size);
    }
    self->rows = rows;
}

void table_append(table *self, const table *more) {
    int64_t first = self->rows;
    table_resize(self, first + more->rows);
    for (int i = 0; i < self->width; i++) {
        size_t size = column_size(self->columns[i]->type);
        memcpy((char *)self->columns[i]->data + (size_t)first * size, more->columns[i]->data,
               (size_t)more->rows * size);
    }
}

column *table_find(const table *self, const char *name) {
    for (int i = 0; i < self->width; i++)
        if (same(self->columns[i]->name, name))
            return self->columns[i];
    return NULL;
}

status table_require(const table *self, const char *name, column **found) {
    *found = table_find(self, name);
    if (*found)
        return OK;
    SCRATCH(scratch);
    const char **names = NEW(scratch, const char *, self->width + 1);
    for (int i = 0; i < self->width; i++)
        names[i] = self->columns[i]->name;
    return refuse_unknown("column", name, names);
}

/* Parses each word once, unless the dictionary is larger than the rows. */
static status parse_numbers(const column *source, int64_t rows, double *values) {
    SCRATCH(scratch);
    bool remember = source->words->count <= rows;
    const double **parsed = NEW(scratch, const double *, remember ? source->words->count : 0);
    for (int64_t row = 0; row < rows; row++) {
        int32_t code = source->codes[row];
        if (code == NO_CODE || (remember && parsed[code])) {
            values[row] = code == NO_CODE ? NAN : *parsed[code];
            continue;
        }
        span word = dictionary_word(source->words, code);
        if (!text_to_real(word, &values[row]))
            return refuse("column '%s' holds '%.*s', which is not a number", source->name,
                          SHOW(word));
        if (remember)
            parsed[code] = &values[row];
    }
    return OK;
}

status table_numbers(arena *memory, const table *self, const column *source, double **numbers) {
    double *values = *numbers = NEW(memory, double, self->rows);
    if (source->type == COLUMN_TEXT)
        return parse_numbers(source, self->rows, values);
    for (int64_t row = 0; row < self->rows; row++) {
        if (column_missing(source, row))
            values[row] = NAN;
        else if (source->type == COLUMN_NUMBER)
            values[row] = source->numbers[row];
        else
            values[row] = (double)source->integers[row] / (source->type == COLUMN_TIME ? 1e6 : 1);
    }
    return OK;
}

bool column_missing(const column *self, int64_t row) {
    if (self->type == COLUMN_TEXT)
        return self->codes[row] == NO_CODE;
    if (self->type == COLUMN_NUMBER)
        return isnan(self->numbers[row]);
    return self->integers[row] == NO_INTEGER;
}

void column_set_missing(column *self, int64_t row) {
    if (self->type == COLUMN_TEXT)
        self->codes[row] = NO_CODE;
    else if (self->type == COLUMN_NUMBER)
        self->numbers[row] = NAN;
    else
        self->integers[row] = NO_INTEGER;
}
