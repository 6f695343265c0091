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
    TRY(tape_rewind(self->source, last));
    return chunker_open(memory, self->source, self->with->encoding, self->form.marks,
                        self->form.skip, chunks);
}

/* Whether the cell is empty, or is listed in the option `missing`. */
static inline bool is_missing(text_list missing, span cell) {
    for (int each = 0; each < missing.count; each++)
        if (span_equal(cell, span_of(missing.values[each])))
            return true;
    return cell.length == 0;
}
