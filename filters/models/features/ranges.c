#include "filters/models/features/ranges.h"

#include "filters/models/features/step.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

static void widen(double *lowest, double *highest, double value) {
    *lowest = MIN(*lowest, value);
    *highest = MAX(*highest, value);
}

void ranges_fit(const points *rows, parts *saved) {
    SCRATCH(scratch);
    double *lowest = parts_add(saved, "lowest", ELEMENT_F64, SHAPE(rows->width));
    double *highest = parts_add(saved, "highest", ELEMENT_F64, SHAPE(rows->width));
    const int32_t *held = rows->is_sparse ? sparse_column_lengths(scratch, &rows->sparse) : NULL;
    for (int32_t at = 0; at < rows->width; at++)
        if (!held || held[at] == rows->rows) {
            lowest[at] = INFINITY;
            highest[at] = -INFINITY;
        }
    for (int32_t row = 0; row < rows->rows && !held; row++)
        for (int32_t at = 0; at < rows->width; at++)
            widen(&lowest[at], &highest[at], matrix_row(&rows->dense, row)[at]);
    for (int64_t entry = 0; held && entry < sparse_entries(&rows->sparse); entry++) {
        int32_t at = rows->sparse.indices[entry];
        widen(&lowest[at], &highest[at], sparse_value(&rows->sparse, entry));
    }
}

status ranges_load(const parts *saved, int32_t width, ranges *self) {
    const tensor *lowest;
    const tensor *highest;
    TRY(parts_get(saved, "lowest", ELEMENT_F64, SHAPE(width), &lowest));
    TRY(parts_get(saved, "highest", ELEMENT_F64, SHAPE(width), &highest));
    *self = (ranges){width, lowest->data, highest->data};
    return OK;
}

static float scaled(const ranges *self, int32_t feature, float value) {
    double lowest = self->lowest[feature];
    double result = step_scaled(value, lowest, self->highest[feature] - lowest);
    return (float)MAX(MIN(result, FLT_MAX), -FLT_MAX);
}

static sparse scale_sparse(const ranges *self, arena *memory, const sparse *rows) {
    SCRATCH(scratch);
    int32_t *shifted = NULL; /* the features whose 0 does not stay 0 */
    int32_t count = 0;
    for (int32_t at = 0; at < self->width; at++)
        if (self->lowest[at] != 0)
            PUSH(scratch, shifted, count) = at;
    PUSH(scratch, shifted, count) = INT32_MAX;
    int64_t most = sparse_entries(rows) + (int64_t)rows->rows * (count - 1);
    sparse result = sparse_new(memory, rows->rows, rows->columns, most, true);
    int64_t filled = 0;
    for (int32_t row = 0; row < rows->rows; row++) {
        const int32_t *next = shifted;
        for (int64_t entry = rows->starts[row];;) {
            int32_t held = entry < rows->starts[row + 1] ? rows->indices[entry] : INT32_MAX;
            int32_t feature = MIN(held, *next);
            if (feature == INT32_MAX)
                break;
            next += *next == feature;
            result.indices[filled] = feature;
            result.values[filled++] =
                scaled(self, feature, held == feature ? sparse_value(rows, entry++) : 0);
        }
        result.starts[row + 1] = filled;
    }
    return result;
}

points ranges_apply(const ranges *self, arena *memory, const points *rows) {
    if (rows->is_sparse)
        return points_of_sparse(scale_sparse(self, memory, &rows->sparse));
    matrix result = matrix_new(memory, rows->rows, rows->width);
    for (int32_t row = 0; row < rows->rows; row++)
        for (int32_t at = 0; at < rows->width; at++)
            matrix_row(&result, row)[at] = scaled(self, at, matrix_row(&rows->dense, row)[at]);
    return points_of_matrix(result);
}

double ranges_bytes(const ranges *self, const points *rows) {
    if (!rows->is_sparse)
        return 4.0 * rows->rows * rows->width;
    double entries = (double)sparse_entries(&rows->sparse);
    for (int32_t at = 0; at < self->width; at++)
        entries += self->lowest[at] != 0 ? rows->rows : 0;
    return 8 * (entries + rows->rows);
}
