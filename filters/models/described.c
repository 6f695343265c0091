#include "filters/models/described.h"

#include "filters/math/codes.h"
#include "pipes/report.h"

#include <math.h>

status described_align(arena *memory, const table *rows, const char *key, dictionary *ids,
                       described *aligned) {
    SCRATCH(scratch);
    const column *named = table_find(rows, key);
    alignment across = {.memory = scratch, .to = ids};
    alignment_update(&across, named->words);
    *aligned = (described){.present = NEW(memory, bool, ids->count), .lacking = ids->count};
    int64_t *row_of = NEW(scratch, int64_t, ids->count);
    memset(row_of, -1, (size_t)ids->count * sizeof *row_of);
    for (int64_t row = 0; row < rows->rows; row++) {
        int32_t id = aligned_code(&across, named->codes[row]);
        if (id == NO_CODE)
            continue;
        if (aligned->present[id])
            return refuse("two rows for the %s '%.*s'; keep one with %sclean.duplicates", key,
                          SHOW(dictionary_word(ids, id)),
                          same(key, "item") ? "clean.names or " : "");
        row_of[id] = row;
        aligned->present[id] = true;
        aligned->lacking--;
    }

    table *values = table_new(memory);
    table_resize(values, rows->rows);
    for (int at = 0; at < rows->width; at++)
        if (rows->columns[at] != named)
            table_share(values, rows->columns[at]->name, rows->columns[at]);
    aligned->values = table_take(memory, values, row_of, ids->count);
    return OK;
}

/* Text that is no number, such as "?", counts as missing. */
static void read_numbers(arena *memory, column *values, int64_t rows, const char *what) {
    double *numbers = NEW(memory, double, rows);
    int64_t wordy = 0;
    for (int64_t row = 0; row < rows; row++) {
        int32_t code = values->codes[row];
        if (code == NO_CODE || !text_to_real(dictionary_word(values->words, code), &numbers[row])) {
            numbers[row] = NAN;
            wordy += code != NO_CODE;
        }
    }
    report_rows("kept", wordy, "of %s whose '%s' is no number, and counts as missing", what,
                values->name);
    *values = (column){.name = values->name, .type = COLUMN_NUMBER, .numbers = numbers};
}

static void count_strange(const column *values, int64_t rows, dictionary *known, const char *what) {
    SCRATCH(scratch);
    const int32_t *across = codes_in(scratch, values->words, known);
    int64_t strange = 0;
    for (int64_t row = 0; row < rows; row++)
        strange += values->codes[row] != NO_CODE && across[values->codes[row]] == NO_CODE;
    report_rows("kept", strange, "of %s whose '%s' is a category that the model does not know",
                what, values->name);
}

status described_as(arena *memory, const table *rows, const table *layout, const char *what,
                    table **typed) {
    *typed = table_new(memory);
    table_resize(*typed, rows->rows);
    for (int at = 0; at < layout->width; at++) {
        const column *wanted = layout->columns[at];
        const column *given = table_find(rows, wanted->name);
        if (!given)
            continue;
        if (wanted->type == COLUMN_TEXT)
            given = column_as_text(memory, given, rows->rows);
        column *taken = table_share(*typed, wanted->name, given);
        if (wanted->type == COLUMN_TEXT && wanted->words->count > 0)
            count_strange(taken, rows->rows, wanted->words, what);
        if (wanted->type == COLUMN_NUMBER && taken->type == COLUMN_TEXT)
            read_numbers(memory, taken, rows->rows, what);
        else if (wanted->type == COLUMN_NUMBER)
            TRY(column_make_numbers(*typed, taken));
        if (taken->type != wanted->type)
            return refuse("the column '%s' has the type %s, where the model learned from %s",
                          wanted->name, column_type_names[taken->type],
                          column_type_names[wanted->type]);
    }
    return OK;
}
