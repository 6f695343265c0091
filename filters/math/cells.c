#include "filters/math/cells.h"

#include "filters/math/sort.h"

void cell_list_grow(cell_list *self) {
    self->room = 2 * self->room + 64;
    self->rows = arena_resize(self->memory, self->rows, (size_t)self->room, sizeof(int32_t));
    self->columns = arena_resize(self->memory, self->columns, (size_t)self->room, sizeof(int32_t));
    self->values = arena_resize(self->memory, self->values, (size_t)self->room, sizeof(float));
}

/* Puts the columns and values in the order of their rows. */
static void file_by_row(cell_list *self, const sparse *result) {
    SCRATCH(scratch);
    int64_t *places = arena_copy(scratch, result->starts, (size_t)result->rows * sizeof(int64_t));
    int32_t *columns = NEW(self->memory, int32_t, self->count);
    float *values = NEW(self->memory, float, self->count);
    for (int64_t cell = 0; cell < self->count; cell++) {
        int64_t place = places[self->rows[cell]]++;
        columns[place] = self->columns[cell];
        values[place] = self->values[cell];
    }
    arena_free(self->columns);
    arena_free(self->values);
    self->columns = columns;
    self->values = values;
}

static void sort_by_column(sparse *self, bool threaded) {
#pragma omp parallel if (threaded)
    {
        SCRATCH(scratch);
        keyed_row *order = NULL; /* a column, and the bits of its value */
#pragma omp for schedule(dynamic, 256)
        for (int32_t row = 0; row < self->rows; row++) {
            int32_t count = sparse_length(self, row);
            int32_t *columns = self->indices + self->starts[row];
            float *values = self->values + self->starts[row];
            order = arena_reserve(scratch, order, 2 * (size_t)count, sizeof *order);
            for (int32_t at = 0; at < count; at++) {
                order[at].key = columns[at];
                memcpy(&order[at].row, &values[at], sizeof(float));
            }
            sort_rows(order, order + count, count);
            for (int32_t at = 0; at < count; at++) {
                columns[at] = (int32_t)order[at].key;
                memcpy(&values[at], &order[at].row, sizeof(float));
            }
        }
    }
}

static void merge_repeats(sparse *self) {
    int64_t kept = 0;
    int64_t at = 0;
    for (int32_t row = 0; row < self->rows; row++) {
        for (int32_t last = -1; at < self->starts[row + 1]; at++) {
            float value = self->values[at];
            if (self->indices[at] == last)
                value += self->values[--kept];
            last = self->indices[kept] = self->indices[at];
            self->values[kept++] = value;
        }
        self->starts[row + 1] = kept;
    }
}

sparse cell_list_finish(cell_list *self, int32_t rows, int32_t columns) {
    if (self->room == 0)
        cell_list_grow(self);
    sparse result = {rows, columns, NEW(self->memory, int64_t, (int64_t)rows + 1)};
    bool row_by_row = true;
    for (int64_t cell = 0; cell < self->count; cell++) {
        result.starts[self->rows[cell] + 1]++;
        row_by_row &= cell == 0 || self->rows[cell] >= self->rows[cell - 1];
    }
    for (int32_t row = 0; row < rows; row++)
        result.starts[row + 1] += result.starts[row];
    if (!row_by_row)
        file_by_row(self, &result);
    arena_free(self->rows);
    result.indices = self->columns;
    result.values = self->values;
    sort_by_column(&result, self->threaded);
    merge_repeats(&result);
    *self = (cell_list){.memory = self->memory, .threaded = self->threaded};
    return result;
}
