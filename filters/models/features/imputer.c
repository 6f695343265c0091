/* The step that fills missing values. Each column's fill is saved as text, which is exact. */

#include "filters/math/codes.h"
#include "filters/math/digits.h"
#include "filters/math/groups.h"
#include "filters/models/features/step.h"
#include "pipes/report.h"

#include <math.h>

typedef struct {
    arena *memory;
    text_list columns;
    bool numeric;       /* text columns are read as numbers */
    const char **fills; /* [columns.count] */
    alignment *words;   /* [columns.count]: to a dictionary whose first word is the fill */
} imputer;

static status most_frequent(arena *memory, const table *rows, const column *source,
                            const char **fill) {
    TRY(groups_require(rows));
    const column *text = column_as_text(memory, source, rows->rows);
    groups all = groups_of_all(memory, rows->rows);
    int32_t row = groups_modes(memory, &all, text, rows->rows)[0];
    if (row == NO_CODE)
        return refuse("column '%s' has no values to learn from", source->name);
    *fill = text_from(memory, dictionary_word(text->words, text->codes[row]));
    return OK;
}

static status learn_fill(arena *memory, const imputer_settings *with, const table *rows,
                         const char *name, const char **fill) {
    column *source;
    TRY(table_require(rows, name, &source));
    if (source->type == COLUMN_TIME)
        return refuse("column '%s' holds times, and a made-up time would put rows out of order",
                      name);
    if (with->method == IMPUTE_CONSTANT) {
        *fill = with->value;
        return OK;
    }
    if (with->method == IMPUTE_MODE)
        return most_frequent(memory, rows, source, fill);
    observations seen;
    TRY(step_observe(memory, rows, name, &seen));
    char *text = NEW(memory, char, LONGEST_DIGITS + 1);
    double middle = with->method == IMPUTE_MEAN ? seen.mean : step_median(&seen);
    *digits_number(text, middle, false) = '\0';
    *fill = text;
    return OK;
}

static status fit(const void *settings, const table *rows, parts *saved) {
    const imputer_settings *with = settings;
    TRY(step_put_columns(saved, &with->columns));
    parts_put_number(saved, "numeric",
                     with->method == IMPUTE_MEDIAN || with->method == IMPUTE_MEAN);
    for (int at = 0; at < with->columns.count; at++) {
        SCRATCH(scratch);
        const char *fill;
        TRY(learn_fill(scratch, with, rows, with->columns.values[at], &fill));
        parts_put_text(saved, text_format(scratch, "fills/%d", at), fill);
        report_note("a missing %s becomes %.80s", with->columns.values[at], fill);
    }
    return OK;
}

static status load(arena *memory, const parts *saved, void **step) {
    imputer *self = *step = NEW(memory, imputer, 1);
    self->memory = memory;
    double numeric;
    TRY(step_get_columns(memory, saved, &self->columns));
    TRY(parts_get_number(saved, "numeric", &numeric));
    self->numeric = numeric != 0;
    self->fills = NEW(memory, const char *, self->columns.count);
    self->words = NEW(memory, alignment, self->columns.count);
    for (int at = 0; at < self->columns.count; at++)
        TRY(parts_get_text(saved, text_format(memory, "fills/%d", at), &self->fills[at]));
    return OK;
}

static void fill_text(imputer *self, int at, table *rows, column *values) {
    alignment *words = &self->words[at];
    if (!words->to) {
        const char *space = text_from(self->memory, span_of(values->words->space));
        *words = (alignment){self->memory, dictionary_new(self->memory, space), true};
        dictionary_add(words->to, span_of(self->fills[at]));
    }
    alignment_update(words, values->words);
    int32_t *codes = NEW(rows->memory, int32_t, rows->rows);
    for (int64_t row = 0; row < rows->rows; row++)
        codes[row] = values->codes[row] == NO_CODE ? 0 : words->codes[values->codes[row]];
    *values =
        (column){.name = values->name, .type = COLUMN_TEXT, .words = words->to, .codes = codes};
}

static void fill_integers(int64_t fill, table *rows, column *values) {
    int64_t *integers = NEW(rows->memory, int64_t, rows->rows);
    for (int64_t row = 0; row < rows->rows; row++)
        integers[row] = values->integers[row] == NO_INTEGER ? fill : values->integers[row];
    *values = (column){.name = values->name, .type = COLUMN_INTEGER, .integers = integers};
}

static status fill_numbers(const char *text, table *rows, column *values) {
    double fill;
    if (!text_to_real(span_of(text), &fill))
        return refuse("column '%s' holds numbers, and '%s' is not one", values->name, text);
    bool single = values->single;
    TRY(column_make_numbers(rows, values));
    values->single = single;
    for (int64_t row = 0; row < rows->rows; row++)
        if (isnan(values->numbers[row]))
            values->numbers[row] = fill;
    return OK;
}

static status apply(void *step, table *rows, int64_t *filled) {
    imputer *self = step;
    bool *has_gap = NEW(rows->memory, bool, rows->rows);
    for (int at = 0; at < self->columns.count; at++) {
        column *values;
        TRY(table_require(rows, self->columns.values[at], &values));
        for (int64_t row = 0; row < rows->rows; row++)
            has_gap[row] |= column_missing(values, row);
        int64_t whole;
        if (!self->numeric && values->type == COLUMN_TEXT)
            fill_text(self, at, rows, values);
        else if (!self->numeric && values->type == COLUMN_INTEGER &&
                 text_to_integer(span_of(self->fills[at]), &whole))
            fill_integers(whole, rows, values);
        else
            TRY(fill_numbers(self->fills[at], rows, values));
    }
    for (int64_t row = 0; row < rows->rows; row++)
        *filled += has_gap[row];
    return OK;
}

const step_kind imputer_step = {.fit = fit, .load = load, .apply = apply};
