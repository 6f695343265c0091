/* A sparse matrix whose cells arrive one by one, in any order. Start it as `{.memory = ...}`. */
#pragma once

#include "filters/math/sparse.h"

typedef struct {
    arena *memory;
    bool threaded; /* cell_list_finish may start threads */
    int64_t count;
    int64_t room;
    int32_t *rows; /* [count] */
    int32_t *columns;
    float *values;
} cell_list;

void cell_list_grow(cell_list *self);

static inline void cell_list_add(cell_list *self, int32_t row, int32_t place, float value) {
    if (self->count == self->room)
        cell_list_grow(self);
    self->rows[self->count] = row;
    self->columns[self->count] = place;
    self->values[self->count++] = value;
}

/* Uses up the list. The values of a repeated cell add up. Cells that came row by row are not
 * copied. */
sparse cell_list_finish(cell_list *self, int32_t rows, int32_t columns);
