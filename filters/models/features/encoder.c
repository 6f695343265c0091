/* The stored form: `count`, and for the column at position N
 *
 *   N/name, N/type     its name, and its position in column_type_names
 *   N/categories       dictionary, for text
 *   N/figures          f8 [4], for the rest: median, mean, deviation, and 1 if gaps are marked */

#include "filters/models/features/encoder.h"

#include "filters/math/shortlist.h"
#include "filters/math/standard.h"
#include "filters/models/features/step.h"
#include "filters/models/saved.h"
#include "pipes/report.h"

#include <math.h>

enum { MEDIAN, MEAN, DEVIATION, MARKED, FIGURES };

/* As table_numbers has it. */
static double number_at(const column *source, int64_t row) {
    if (!source || column_missing(source, row))
        return NAN;
    if (source->type == COLUMN_NUMBER)
        return source->numbers[row];
    return (double)source->integers[row] / (source->type == COLUMN_TIME ? 1e6 : 1);
}

static int64_t count_missing(const column *source, int64_t rows) {
    int64_t missing = 0;
    for (int64_t row = 0; row < rows; row++)
        missing += column_missing(source, row);
    return missing;
}

/* Gives how many rows have a category that is not kept. */
static int64_t fit_categories(arena *memory, const column *source, int64_t rows, parts *saved) {
    SCRATCH(scratch);
    const dictionary *words = source->words;
    int64_t *uses = NEW(scratch, int64_t, words->count);
    for (int64_t row = 0; row < rows; row++)
        if (source->codes[row] != NO_CODE)
            uses[source->codes[row]]++;
    /* In the order of their bytes, so that the order of the rows settles no tie. */
    const int32_t *order = dictionary_order(scratch, words);
    shortlist *commonest = shortlists_new(scratch, 1, MOST_CATEGORIES);
    for (int32_t at = 0; at < words->count; at++)
        if (uses[order[at]] >= FEWEST_OF_CATEGORY)
            shortlist_offer(commonest, at, (float)uses[order[at]]);
    shortlist_sort(commonest);

    dictionary *kept = dictionary_new(memory, "");
    int64_t others = rows - count_missing(source, rows);
    for (int32_t at = 0; at < commonest->count; at++) {
        int32_t word = order[commonest->entries[at].item];
        dictionary_append(kept, dictionary_word(words, word));
        others -= uses[word];
    }
    parts_put_dictionary(saved, "categories", kept);
    return others;
}

static status fit_numbers(const table *rows, const column *source, parts *saved) {
    SCRATCH(scratch);
    double *figures = parts_add(saved, "figures", ELEMENT_F64, SHAPE(FIGURES));
    if (count_missing(source, rows->rows) == rows->rows)
        return OK;
    observations seen;
    TRY(step_observe(scratch, rows, source->name, &seen));
    figures[MEDIAN] = step_median(&seen);
    figures[MEAN] = seen.mean;
    figures[DEVIATION] = step_deviation(&seen);
    figures[MARKED] = seen.count < rows->rows;
    if (!isfinite(figures[DEVIATION]))
        return refuse("column '%s' holds numbers too large to scale", source->name);
    return OK;
}

static status fit_column(arena *memory, const table *rows, const column *source, const char *what,
                         parts *saved) {
    bool text = source->type == COLUMN_TEXT;
    parts_put_text(saved, "name", source->name);
    parts_put_number(saved, "type", source->type == COLUMN_INTEGER ? COLUMN_NUMBER : source->type);
    int64_t missing = count_missing(source, rows->rows);
    if (missing > 0)
        report_note("%s of %s %s have no %s, and get %s", text_count(missing).text,
                    text_count(rows->rows).text, what, source->name,
                    text ? "no category" : "the median");
    if (!text)
        return fit_numbers(rows, source, saved);
    int64_t rare = fit_categories(memory, source, rows->rows, saved);
    if (rare > 0)
        report_note("the %s of %s of %s %s is too rare to learn, and counts as missing",
                    source->name, text_count(rare).text, text_count(rows->rows).text, what);
    return OK;
}

status encoder_fit(arena *memory, const table *rows, const char *what, parts *saved) {
    SCRATCH(scratch);
    parts_put_number(saved, "count", rows->width);
    for (int at = 0; at < rows->width; at++)
        TRY(fit_column(memory, rows, rows->columns[at], what,
                       parts_child(saved, text_format(scratch, "%d", at))));
    return OK;
}

static status load_column(const parts *saved, table *layout, encoded_column *self) {
    const char *name;
    double type;
    TRY(parts_get_text(saved, "name", &name));
    TRY(parts_get_number(saved, "type", &type));
    if (type == COLUMN_TEXT) {
        dictionary *categories;
        TRY(parts_get_dictionary(saved, "categories", &categories));
        if (categories->count > MOST_CATEGORIES)
            return refuse("the saved column '%s' has too many categories", name);
        dictionary_index(categories);
        table_add(layout, name, COLUMN_TEXT, categories);
        self->width = categories->count;
        return OK;
    }
    const tensor *stored;
    TRY(parts_get(saved, "figures", ELEMENT_F64, SHAPE(FIGURES), &stored));
    const double *figures = stored->data;
    table_add(layout, name, type == COLUMN_TIME ? COLUMN_TIME : COLUMN_NUMBER, NULL);
    self->width = figures[MARKED] != 0 ? 2 : 1;
    self->median = figures[MEDIAN];
    self->mean = figures[MEAN];
    self->deviation = figures[DEVIATION];
    return OK;
}

status encoder_load(arena *memory, const parts *saved, encoder *loaded) {
    int32_t count;
    TRY(saved_integer(saved, "count", 0, MOST_COLUMNS, &count));
    *loaded = (encoder){table_new(memory), NEW(memory, encoded_column, count)};
    for (int at = 0; at < count; at++) {
        encoded_column *each = &loaded->columns[at];
        TRY(load_column(parts_child(saved, text_format(memory, "%d", at)), loaded->layout, each));
        each->first = loaded->width;
        loaded->width += each->width;
    }
    return OK;
}

void encoder_write(const encoder *self, int position, const column *source, int64_t row,
                   float *features) {
    const encoded_column *own = &self->columns[position];
    const column *learned = self->layout->columns[position];
    float *out = features + own->first;
    memset(out, 0, (size_t)own->width * sizeof *out);
    if (learned->type == COLUMN_TEXT) {
        if (!source || source->codes[row] == NO_CODE)
            return;
        int32_t category =
            dictionary_find(learned->words, dictionary_word(source->words, source->codes[row]));
        if (category != NO_CODE)
            out[category] = 1;
        return;
    }
    double value = number_at(source, row);
    if (own->deviation > 0) {
        double scaled = ((isnan(value) ? own->median : value) - own->mean) / own->deviation;
        out[0] = (float)fmax(fmin(scaled, FURTHEST_STANDARD), -FURTHEST_STANDARD);
    }
    if (own->width > 1)
        out[1] = isnan(value) ? 1 : 0;
}

void encoder_apply(const encoder *self, const table *rows, float *features) {
    for (int at = 0; at < self->layout->width; at++) {
        const column *source = table_find(rows, self->layout->columns[at]->name);
        for (int64_t row = 0; row < rows->rows; row++)
            encoder_write(self, at, source, row, features + row * self->width);
    }
}
