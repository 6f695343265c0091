#include "filters/math/groups.h"

#include "filters/math/codes.h"

status groups_require(const table *rows) {
    if (rows->rows >= INT32_MAX)
        return refuse("%s rows are more than the %s that this filter can hold at once",
                      text_count(rows->rows).text, text_count(INT32_MAX - 1).text);
    return OK;
}

groups groups_by_code(arena *memory, const int32_t *codes, int64_t rows, int32_t count) {
    groups self = {.count = count, .starts = NEW(memory, int32_t, (int64_t)count + 2)};
    /* Counting two places ahead lets the second pass leave each start where it belongs. */
    int32_t *next = self.starts + 1;
    for (int64_t row = 0; row < rows; row++)
        if (codes[row] != NO_CODE)
            next[codes[row] + 1]++;
    for (int32_t group = 0; group < count; group++) {
        if (next[group + 1] > self.largest)
            self.largest = next[group + 1];
        next[group + 1] += next[group];
    }
    self.rows = NEW(memory, int32_t, next[count]);
    for (int32_t row = 0; row < rows; row++)
        if (codes[row] != NO_CODE)
            self.rows[next[codes[row]]++] = row;
    return self;
}

groups groups_of_all(arena *memory, int64_t rows) {
    SCRATCH(scratch);
    return groups_by_code(memory, NEW(scratch, int32_t, rows), rows, 1);
}

int32_t *groups_first_alike(arena *memory, const groups *self, const int32_t *codes, int64_t rows,
                            int32_t count) {
    int32_t *firsts = NEW(memory, int32_t, rows);
    for (int64_t row = 0; row < rows; row++)
        firsts[row] = NO_CODE;
    /* Per code: one past where in `self->rows` its latest group first had it. */
    int32_t *met = NEW(memory, int32_t, count);
    for (int32_t group = 0; group < self->count; group++) {
        for (int32_t at = self->starts[group]; at < self->starts[group + 1]; at++) {
            int32_t code = codes[self->rows[at]];
            if (code == NO_CODE)
                continue;
            if (met[code] <= self->starts[group])
                met[code] = at + 1;
            firsts[self->rows[at]] = self->rows[met[code] - 1];
        }
    }
    arena_free(met);
    return firsts;
}

groups groups_by_columns(arena *memory, const column *const *keys, int width, int64_t rows) {
    groups self = groups_of_all(memory, rows);
    for (int at = 0; at < width; at++) {
        SCRATCH(scratch);
        const column *key = column_as_text(scratch, keys[at], rows);
        int32_t *codes = groups_first_alike(scratch, &self, key->codes, rows, key->words->count);
        int32_t count = 0;
        for (int32_t row = 0; row < rows; row++)
            if (codes[row] != NO_CODE)
                codes[row] = codes[row] == row ? count++ : codes[codes[row]];
        arena_free(self.starts);
        arena_free(self.rows);
        self = groups_by_code(memory, codes, rows, count);
    }
    return self;
}

int32_t *groups_modes(arena *memory, const groups *self, const column *values, int64_t rows) {
    SCRATCH(scratch);
    const column *text = column_as_text(scratch, values, rows);
    const int32_t *firsts =
        groups_first_alike(scratch, self, text->codes, rows, text->words->count);
    int32_t *votes = NEW(scratch, int32_t, rows);
    for (int64_t row = 0; row < rows; row++)
        if (firsts[row] != NO_CODE)
            votes[firsts[row]]++;
    int32_t *modes = NEW(memory, int32_t, self->count);
    for (int32_t group = 0; group < self->count; group++) {
        int32_t most = 0;
        modes[group] = NO_CODE;
        for (int32_t at = self->starts[group]; at < self->starts[group + 1]; at++) {
            if (votes[self->rows[at]] > most) {
                modes[group] = self->rows[at];
                most = votes[modes[group]];
            }
        }
    }
    return modes;
}
