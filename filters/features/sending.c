/* Vectors onto a pipe; declared in stream.h. */

#include "filters/features/stream.h"

#include <math.h>
#include <sys/param.h>

enum { BLOCK_VALUES = 1 << 16 };

const column *features_ids(arena *memory, dictionary *words) {
    table *holder = table_new(memory);
    table_resize(holder, words->count);
    column *ids = table_add(holder, "id", COLUMN_TEXT, words);
    for (int32_t code = 0; code < words->count; code++)
        ids->codes[code] = code;
    return ids;
}

dictionary *features_numbered(arena *memory, const char *prefix, int32_t count) {
    SCRATCH(scratch);
    dictionary *words = dictionary_new(memory, "");
    for (int32_t at = 0; at < count; at++)
        dictionary_append(words, span_of(text_format(scratch, "%s%d", prefix, at)));
    return words;
}

static table *dense_rows(arena *memory, const features *all, int32_t first, int32_t end) {
    const double *origin = all->layout.origin;
    table *rows = table_new(memory);
    table_resize(rows, end - first);
    table_share(rows, "id", all->ids)->codes += first;
    for (int32_t at = 0; at < all->values.width; at++) {
        column *values = table_add(rows, text_from(memory, dictionary_word(all->layout.names, at)),
                                   COLUMN_NUMBER, NULL);
        values->single = !origin;
        for (int32_t row = first; row < end; row++)
            values->numbers[row - first] =
                matrix_row(&all->values.dense, row)[at] + (origin ? origin[at] : 0);
    }
    return rows;
}

static int32_t most_values(const points *values, int32_t row) {
    return MAX(values->is_sparse ? sparse_length(&values->sparse, row) : values->width, 1);
}

/* Zeros are left out. most: the rows that there may be */
static table *sparse_rows(arena *memory, const features *all, int32_t first, int32_t end,
                          int64_t most) {
    table *rows = table_new(memory);
    table_resize(rows, most);
    int32_t *ids = table_add(rows, "id", COLUMN_TEXT, all->ids->words)->codes;
    int32_t *names = table_add(rows, "feature", COLUMN_TEXT, all->layout.names)->codes;
    column *values = table_add(rows, "value", COLUMN_NUMBER, NULL);
    values->single = true;
    int64_t filled = 0;
    for (int32_t row = first; row < end; row++) {
        point held = points_row(&all->values, row);
        int64_t start = filled;
        for (int32_t at = 0; at < held.count; at++) {
            names[filled] = point_column(held, at);
            values->numbers[filled] = point_value(held, at);
            filled += point_value(held, at) != 0;
        }
        if (filled == start) {
            names[filled] = NO_CODE;
            values->numbers[filled++] = NAN;
        }
        for (; start < filled; start++)
            ids[start] = all->ids->codes[row];
    }
    table_resize(rows, filled);
    return rows;
}

static status emit(stage *self, const char *output, const features *rows, bool is_sparse) {
    if (!stage_has_output(self, output))
        return OK;
    const points *values = &rows->values;
    int32_t first = 0;
    do {
        SCRATCH(block);
        int32_t end = first;
        int64_t most = 0;
        while (end < values->rows && most < BLOCK_VALUES)
            most += most_values(values, end++);
        TRY(stage_emit(self, output,
                       is_sparse ? sparse_rows(block, rows, first, end, most)
                                 : dense_rows(block, rows, first, end)));
        first = end;
    } while (first < values->rows);
    return OK;
}

status features_emit(stage *self, const char *output, const features *rows) {
    return emit(self, output, rows, rows->values.is_sparse || rows->values.width >= MOST_COLUMNS);
}

status features_emit_sparse(stage *self, const char *output, const features *rows) {
    return emit(self, output, rows, true);
}
