/* Everything that is settled about one file before its rows are read. */
#pragma once

#include "filters/ingest/reader/fields.h"

typedef struct {
    const reader_settings *with;
    tape *source;
    layout form;
    field_list fields;
    char decimal;     /* NO_DECIMAL where no number showed one */
    date_order order; /* ORDER_AUTO where no date needed one */
} recipe;

/* Starts a pass over the file's rows. */
static inline status recipe_start(arena *memory, const recipe *self, bool last, chunker **chunks) {
    enum { MOST_CELLS = 1 << 20 };
    TRY(tape_rewind(self->source, last));
    TRY(chunker_open(memory, self->source, self->with->encoding, self->form.marks, self->form.skip,
                     chunks));
    /* However short, such a line has a cell for every key of the file. */
    if (self->form.format == FORMAT_JSON_LINES)
        chunker_limit_lines(*chunks, MOST_CELLS / (self->form.width + 1));
    return OK;
}

/* Whether the cell is empty, or is listed in the option `missing`. */
static inline bool is_missing(text_list missing, span cell) {
    for (int each = 0; each < missing.count; each++)
        if (span_equal(cell, span_of(missing.values[each])))
            return true;
    return cell.length == 0;
}
