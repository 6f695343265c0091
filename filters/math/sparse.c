#include "filters/math/sparse.h"

#include "filters/math/bands.h"
#include "filters/math/sort.h"
#include "filters/math/vector.h"

#include <omp.h>

sparse sparse_new(arena *memory, int32_t rows, int32_t columns, int64_t entries, bool valued) {
    return (sparse){
        .rows = rows,
        .columns = columns,
        .starts = NEW(memory, int64_t, (int64_t)rows + 1),
        .indices = NEW(memory, int32_t, entries),
        .values = valued ? NEW(memory, float, entries) : NULL,
    };
}

void sparse_free(sparse *self) {
    arena_free(self->starts);
    arena_free(self->indices);
    arena_free(self->values);
    *self = (sparse){0};
}

/* A counting sort, in which each band of rows has its own place in every column. */
sparse sparse_transpose(arena *memory, const sparse *self) {
    enum { ENTRIES_PER_THREAD = 1 << 16 };
    int64_t entries = sparse_entries(self);
    int64_t width = self->columns;
    int64_t worthwhile = 1 + entries / (ENTRIES_PER_THREAD + width);
    int bands = worthwhile < omp_get_max_threads() ? (int)worthwhile : omp_get_max_threads();
    sparse result = sparse_new(memory, self->columns, self->rows, entries, self->values != NULL);
    int64_t *places = NEW(memory, int64_t, bands * width); /* [bands, columns] */
    int32_t bounds[bands + 1];
    bands_cut(self, 0, bands, bounds);

#pragma omp parallel for num_threads(bands)
    for (int band = 0; band < bands; band++) {
        int64_t end = self->starts[bounds[band + 1]];
        for (int64_t at = self->starts[bounds[band]]; at < end; at++)
            places[band * width + self->indices[at]]++;
    }
    int64_t total = 0;
    for (int32_t column = 0; column < width; column++) {
        for (int band = 0; band < bands; band++) {
            int64_t count = places[band * width + column];
            places[band * width + column] = total;
            total += count;
        }
        result.starts[column + 1] = total;
    }
#pragma omp parallel for num_threads(bands)
    for (int band = 0; band < bands; band++) {
        int32_t end = bounds[band + 1];
        for (int32_t row = bounds[band]; row < end; row++) {
            FOR_ENTRIES (at, self, row) {
                int64_t place = places[band * width + self->indices[at]]++;
                result.indices[place] = row;
                if (self->values)
                    result.values[place] = self->values[at];
            }
        }
    }
    arena_free(places);
    return result;
}

static void drop_repeats(sparse *self) {
    int64_t kept = 0;
    int64_t at = 0;
    for (int32_t row = 0; row < self->rows; row++) {
        int32_t last = -1;
        for (; at < self->starts[row + 1]; at++) {
            int32_t column = self->indices[at];
            self->indices[kept] = column;
            kept += column != last;
            last = column;
        }
        self->starts[row + 1] = kept;
    }
}

/* It takes no time for each column, which matters to one request of a large catalogue. */
static sparse lone_row(arena *memory, int32_t columns, const int32_t *row_of,
                       const int32_t *column_of, int32_t count) {
    SCRATCH(scratch);
    keyed_row *order = NEW(scratch, keyed_row, 2 * count);
    int32_t kept = 0;
    for (int32_t cell = 0; cell < count; cell++)
        if (row_of[cell] >= 0 && column_of[cell] >= 0)
            order[kept++].key = column_of[cell];
    sort_rows(order, order + count, kept);
    sparse result = sparse_new(memory, 1, columns, kept, false);
    for (int32_t at = 0; at < kept; at++)
        result.indices[at] = (int32_t)order[at].key;
    result.starts[1] = kept;
    drop_repeats(&result);
    return result;
}

/* Files the cells by column in any order; transposing then sorts each row. */
sparse sparse_from_cells(arena *memory, int32_t rows, int32_t columns, const int32_t *row_of,
                         const int32_t *column_of, int64_t count) {
    if (rows == 1 && count < columns / 8)
        return lone_row(memory, columns, row_of, column_of, (int32_t)count);
    SCRATCH(scratch);
    sparse filed = sparse_new(scratch, columns, rows, count, false);
    int64_t *places = NEW(scratch, int64_t, columns);
    for (int64_t cell = 0; cell < count; cell++)
        if (row_of[cell] >= 0 && column_of[cell] >= 0)
            filed.starts[column_of[cell] + 1]++;
    for (int32_t column = 0; column < columns; column++) {
        places[column] = filed.starts[column];
        filed.starts[column + 1] += filed.starts[column];
    }
    for (int64_t cell = 0; cell < count; cell++)
        if (row_of[cell] >= 0 && column_of[cell] >= 0)
            filed.indices[places[column_of[cell]]++] = row_of[cell];
    sparse result = sparse_transpose(memory, &filed);
    drop_repeats(&result);
    return result;
}

sparse sparse_of_singles(arena *memory, const int32_t *listed, int32_t count, int32_t columns) {
    sparse result = sparse_new(memory, count, columns, count, false);
    for (int32_t row = 0; row < count; row++) {
        result.starts[row + 1] = row + 1;
        result.indices[row] = listed ? listed[row] : row;
    }
    return result;
}

sparse sparse_take(arena *memory, const sparse *self, const int32_t *rows, int32_t count) {
    int64_t entries = 0;
    for (int32_t at = 0; at < count; at++)
        entries += rows[at] < 0 ? 0 : sparse_length(self, rows[at]);
    sparse result = sparse_new(memory, count, self->columns, entries, self->values != NULL);
    for (int32_t at = 0; at < count; at++) {
        int64_t from = rows[at] < 0 ? 0 : self->starts[rows[at]];
        size_t length = rows[at] < 0 ? 0 : (size_t)sparse_length(self, rows[at]);
        int64_t to = result.starts[at];
        memcpy(result.indices + to, self->indices + from, length * sizeof(int32_t));
        if (self->values)
            memcpy(result.values + to, self->values + from, length * sizeof(float));
        result.starts[at + 1] = to + (int64_t)length;
    }
    return result;
}

sparse sparse_slice(arena *memory, const sparse *self, int32_t first, int32_t count) {
    int64_t skipped = self->starts[first];
    int64_t *starts = NEW(memory, int64_t, (int64_t)count + 1);
    for (int32_t row = 0; row <= count; row++)
        starts[row] = self->starts[first + row] - skipped;
    return (sparse){count, self->columns, starts, self->indices + skipped,
                    self->values ? self->values + skipped : NULL};
}

sparse sparse_stack(arena *memory, const sparse *upper, const sparse *lower) {
    size_t above = (size_t)sparse_entries(upper);
    size_t below = (size_t)sparse_entries(lower);
    sparse result = sparse_new(memory, upper->rows + lower->rows, upper->columns,
                               (int64_t)(above + below), upper->values != NULL);
    memcpy(result.starts, upper->starts, (size_t)upper->rows * sizeof(int64_t));
    for (int32_t row = 0; row <= lower->rows; row++)
        result.starts[upper->rows + row] = (int64_t)above + lower->starts[row];
    memcpy(result.indices, upper->indices, above * sizeof(int32_t));
    memcpy(result.indices + above, lower->indices, below * sizeof(int32_t));
    if (upper->values) {
        memcpy(result.values, upper->values, above * sizeof(float));
        memcpy(result.values + above, lower->values, below * sizeof(float));
    }
    return result;
}

sparse sparse_scaled(arena *memory, const sparse *self, const float *of_row,
                     const float *of_column) {
    sparse result = *self;
    result.values = NEW(memory, float, sparse_entries(self));
    for (int32_t row = 0; row < self->rows; row++)
        FOR_ENTRIES (at, self, row)
            result.values[at] =
                sparse_value(self, at) * (of_row[row] * of_column[self->indices[at]]);
    return result;
}

void sparse_normalize(sparse *self) {
    for (int32_t row = 0; row < self->rows; row++) {
        double length = vector_norm(self->values + self->starts[row], sparse_length(self, row));
        if (length > 0)
            FOR_ENTRIES (at, self, row)
                self->values[at] = (float)(self->values[at] / length);
    }
}

void sparse_to_shares(sparse *self) {
#pragma omp parallel for
    for (int32_t row = 0; row < self->rows; row++) {
        float total = 0;
#pragma omp simd reduction(+ : total)
        for (int64_t at = self->starts[row]; at < self->starts[row + 1]; at++)
            total += self->values[at];
        FOR_ENTRIES (at, self, row)
            self->values[at] /= total;
    }
}

double sparse_row_sum(const sparse *self, int32_t row) {
    double sum = 0;
    FOR_ENTRIES (at, self, row)
        sum += sparse_value(self, at);
    return sum;
}

int32_t *sparse_column_lengths(arena *memory, const sparse *self) {
    int32_t *lengths = NEW(memory, int32_t, self->columns);
    for (int64_t at = 0; at < sparse_entries(self); at++)
        lengths[self->indices[at]]++;
    return lengths;
}

void sparse_put(parts *tree, const char *name, const sparse *self) {
    parts *branch = parts_child(tree, name);
    parts_put(branch, "starts", ELEMENT_I64, SHAPE((int64_t)self->rows + 1), self->starts);
    parts_put(branch, "indices", ELEMENT_I32, SHAPE(sparse_entries(self)), self->indices);
    if (self->values)
        parts_put(branch, "values", ELEMENT_F32, SHAPE(sparse_entries(self)), self->values);
}

bool sparse_starts_are_sound(const int64_t *starts, int32_t rows, int64_t entries) {
    for (int32_t row = 0; row < rows; row++)
        if (starts[row + 1] < starts[row])
            return false;
    return starts[0] == 0 && starts[rows] == entries;
}

static bool well_formed(const sparse *self, int64_t entries) {
    if (!sparse_starts_are_sound(self->starts, self->rows, entries))
        return false;
    for (int32_t row = 0; row < self->rows; row++) {
        int64_t start = self->starts[row];
        int64_t end = self->starts[row + 1];
        if (end == start)
            continue;
        int faults = self->indices[start] < 0 || self->indices[end - 1] >= self->columns;
        for (int64_t at = start + 1; at < end; at++)
            faults |= self->indices[at] <= self->indices[at - 1];
        if (faults)
            return false;
    }
    return true;
}

status sparse_get(const parts *tree, const char *name, int32_t rows, int32_t columns,
                  sparse *found) {
    const parts *branch = parts_child(tree, name);
    const tensor *starts;
    const tensor *indices;
    const tensor *values = NULL;
    TRY(parts_get(branch, "starts", ELEMENT_I64, SHAPE((int64_t)rows + 1), &starts));
    TRY(parts_get(branch, "indices", ELEMENT_I32, SHAPE(ANY_LENGTH), &indices));
    if (parts_has(branch, "values"))
        TRY(parts_get(branch, "values", ELEMENT_F32, indices->shape, &values));
    *found = (sparse){rows, columns, starts->data, indices->data, values ? values->data : NULL};
    if (!well_formed(found, tensor_count(indices)))
        return refuse("the part '%s' is not a sparse matrix of %d x %d with ascending indices",
                      name, rows, columns);
    return OK;
}
