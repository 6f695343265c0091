#include "filters/clean/groups.h"

#include "filters/math/sort.h"

#include <xxhash.h>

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
    groups self = groups_by_code(memory, NEW(memory, int32_t, rows), rows, 1);
    for (int at = 0; at < width; at++) {
        SCRATCH(scratch);
        const column *key = column_coded(scratch, keys[at], rows);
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

const column *column_coded(arena *memory, const column *source, int64_t rows) {
    if (source->type == COLUMN_TEXT)
        return source;
    table *holder = table_new(memory);
    table_resize(holder, rows);
    column *coded = table_add(holder, source->name, COLUMN_TEXT, NULL);
    for (int64_t row = 0; row < rows; row++) {
        if (column_missing(source, row)) {
            coded->codes[row] = NO_CODE;
            continue;
        }
        int64_t key =
            source->type == COLUMN_NUMBER ? sort_key(source->numbers[row]) : source->integers[row];
        coded->codes[row] = dictionary_add(coded->words, (span){(const char *)&key, sizeof key});
    }
    return coded;
}

uint64_t *dictionary_hashes(arena *memory, const dictionary *words, uint64_t seed) {
    uint64_t *hashes = NEW(memory, uint64_t, words->count);
    for (int32_t code = 0; code < words->count; code++) {
        span word = dictionary_word(words, code);
        hashes[code] = XXH3_64bits_withSeed(word.start, word.length, seed);
    }
    return hashes;
}

void codes_translate(int32_t *codes, int64_t rows, const dictionary *from, dictionary *to,
                     bool add) {
    SCRATCH(scratch);
    alignment words = {.memory = scratch, .to = to, .add = add};
    alignment_update(&words, from);
    for (int64_t row = 0; row < rows; row++)
        codes[row] = aligned_code(&words, codes[row]);
}
