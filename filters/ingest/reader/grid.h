/* The tokenizer: splits a chunk into rows of cells. */
#pragma once

#include "filters/ingest/reader/chunks.h"

/* Start it as `{.memory = ...}`; it keeps its buffers from one use to the next. */
typedef struct {
    arena *memory;
    int32_t rows;
    int32_t *starts; /* [rows + 1]: row i is cells[starts[i] .. starts[i + 1]) */
    span *cells;
    uint64_t *marks;
    bool is_full; /* known to have no empty cell */
} grid;

/* Cells point into the chunk, whose quoted text is unescaped in place. Space around a cell goes,
 * unless it is inside quotes, and so do rows of nothing but empty cells. After a refusal the grid
 * holds the rows before the fault. */
status grid_split(grid *self, chunk *text, const dialect *how);

static inline const span *grid_row(const grid *self, int32_t row) {
    return self->cells + self->starts[row];
}

static inline int grid_width(const grid *self, int32_t row) {
    return self->starts[row + 1] - self->starts[row];
}

/* The width without any empty cells at the row's end. */
static inline int grid_used_width(const grid *self, int32_t row) {
    int width = grid_width(self, row);
    while (width > 0 && grid_row(self, row)[width - 1].length == 0)
        width--;
    return width;
}
