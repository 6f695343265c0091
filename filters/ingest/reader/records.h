/* A chunk as rows of one width, whatever the file's format. */
#pragma once

#include "filters/ingest/reader/grid.h"
#include "filters/ingest/reader/layout.h"

/* Counts of rows that the user should hear about. */
typedef struct {
    int64_t repeated_headers;
    int64_t totals;
    int64_t with_new_keys;
    int64_t without_user;
    int64_t without_item;
    int64_t returns;
    int64_t excluded[MOST_EXCLUSIONS]; /* by each condition of the option `drop` */
} row_tally;

typedef struct {
    arena *memory;
    chunk text;
    int32_t count;
    int32_t *firsts; /* [count]: where each row starts in `cells` */
    const span *cells;
    int place;       /* the cell of each row that points into its line of the chunk */
    row_tally tally; /* over all chunks so far */

    grid split;
    span *added;
    arena *values;
} records;

/* One thread's buffers, for any number of chunks. */
records *records_new(arena *memory);
/* Splits `self->text`. Refuses a row with too few or too many cells. */
status records_split(records *self, const layout *form);
/* Adds a row for the caller to fill; all of a chunk's rows have the same width. */
span *records_add(records *self, int width);

static inline span records_cell(const records *self, int32_t row, int position) {
    return self->cells[self->firsts[row] + position];
}

#define refuse_row(rows, row, ...)                                                                 \
    refuse_at(&(rows)->text, records_cell(rows, row, (rows)->place).start, __VA_ARGS__)
