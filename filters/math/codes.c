#include "filters/math/codes.h"

#include "filters/math/digits.h"

#include <xxhash.h>

static char *put_value(char *to, const column *source, int64_t row) {
    if (source->type == COLUMN_NUMBER)
        return digits_number(to, source->numbers[row], source->single);
    if (source->type == COLUMN_TIME)
        return digits_time(to, source->integers[row]);
    return digits_integer(to, source->integers[row]);
}

span cell_as_text(const column *source, int64_t row, char *digits) {
    if (source->type == COLUMN_TEXT)
        return dictionary_word(source->words, source->codes[row]);
    return (span){digits, (size_t)(put_value(digits, source, row) - digits)};
}

const column *column_as_text(arena *memory, const column *source, int64_t rows) {
    if (source->type == COLUMN_TEXT)
        return source;
    table *holder = table_new(memory);
    table_resize(holder, rows);
    column *text = table_add(holder, source->name, COLUMN_TEXT, NULL);
    for (int64_t row = 0; row < rows; row++) {
        if (column_missing(source, row)) {
            text->codes[row] = NO_CODE;
            continue;
        }
        char word[LONGEST_DIGITS];
        text->codes[row] = dictionary_add(text->words, cell_as_text(source, row, word));
    }
    return text;
}

status column_make_numbers(table *rows, column *values) {
    double *numbers;
    TRY(table_numbers(rows->memory, rows, values, &numbers));
    *values = (column){.name = values->name, .type = COLUMN_NUMBER, .numbers = numbers};
    return OK;
}

uint64_t *dictionary_hashes(arena *memory, const dictionary *words, uint64_t seed) {
    uint64_t *hashes = NEW(memory, uint64_t, words->count);
    for (int32_t code = 0; code < words->count; code++) {
        span word = dictionary_word(words, code);
        hashes[code] = XXH3_64bits_withSeed(word.start, word.length, seed);
    }
    return hashes;
}

static float lot_of(const id_lottery *self, const dictionary *ids, int32_t code) {
    if (code == NO_CODE)
        return 0;
    span id = dictionary_word(ids, code);
    return (float)(XXH3_64bits_withSeed(id.start, id.length, self->seed) >> 40) * 0x1p-24F;
}

table *id_lottery_rows(arena *memory, id_lottery *self, const table *batch, const column *ids) {
    SCRATCH(scratch);
    uint8_t *drawn = self->drawn =
        arena_reserve(self->memory, self->drawn, (size_t)ids->words->count + 1, 1);
    for (; self->count <= ids->words->count; self->count++) {
        float number = lot_of(self, ids->words, self->count - 1);
        drawn[self->count] = number >= self->least && number < self->end;
    }
    const int32_t *codes = ids->codes;
    int64_t rows = batch->rows;
    uint8_t *marks = NEW(scratch, uint8_t, rows);
    for (int64_t row = 0; row < rows; row++)
        marks[row] = drawn[codes[row] + 1];
    return table_where(memory, batch, marks, 1);
}

void codes_translate(int32_t *codes, int64_t rows, const dictionary *from, dictionary *to,
                     bool add) {
    SCRATCH(scratch);
    alignment words = {.memory = scratch, .to = to, .add = add};
    alignment_update(&words, from);
    for (int64_t row = 0; row < rows; row++)
        codes[row] = aligned_code(&words, codes[row]);
}

void ids_add_in_order(dictionary *self, const dictionary *more) {
    SCRATCH(scratch);
    const int32_t *order = dictionary_order(scratch, more);
    for (int32_t at = 0; at < more->count; at++)
        dictionary_add(self, dictionary_word(more, order[at]));
}

dictionary *ids_in_order(arena *memory, const dictionary *words) {
    dictionary *result = dictionary_new(memory, words->space);
    ids_add_in_order(result, words);
    return result;
}

int32_t *codes_in(arena *memory, const dictionary *from, dictionary *to) {
    alignment across = {.memory = memory, .to = to};
    alignment_update(&across, from);
    return across.codes;
}

int32_t *codes_copy_to(arena *memory, const int32_t *codes, int64_t count, const dictionary *from,
                       dictionary *to) {
    int32_t *result = arena_copy(memory, codes, (size_t)count * sizeof *codes);
    codes_translate(result, count, from, to, false);
    return result;
}

status codes_require_space(const column *left, const char *left_input, const column *right,
                           const char *right_input) {
    const char *ours = left->words->space;
    const char *theirs = right->words->space;
    if (*ours && *theirs && !same(ours, theirs))
        return refuse("the column '%s' holds %s ids in `%s`, but %s ids in `%s`", left->name, ours,
                      left_input, theirs, right_input);
    return OK;
}
