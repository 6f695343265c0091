/* The step that scales numbers: x becomes (x - centre) / spread, or log(1 + x). */

#include "filters/math/codes.h"
#include "filters/math/sort.h"
#include "filters/models/features/step.h"

#include <math.h>

typedef struct {
    text_list columns;
    bool logarithm;
    const double *centres; /* [columns.count] */
    const double *spreads;
} scaler;

static status learn_scale(scale_method method, const table *rows, const char *name, double *centre,
                          double *spread) {
    SCRATCH(scratch);
    observations seen;
    TRY(step_observe(scratch, rows, name, &seen));
    if (method == SCALE_STANDARD) {
        *centre = seen.mean;
        *spread = step_deviation(&seen);
    } else if (method == SCALE_MIN_MAX) {
        *centre = seen.lowest;
        *spread = seen.highest - seen.lowest;
    } else {
        *centre = step_median(&seen);
        *spread = sorted_quantile(seen.values, seen.count, 0.75) -
                  sorted_quantile(seen.values, seen.count, 0.25);
    }
    return isfinite(*spread) ? OK : refuse("column '%s' holds numbers too large to scale", name);
}

static status fit(const void *settings, const table *rows, parts *saved) {
    const scaler_settings *with = settings;
    TRY(step_put_columns(saved, &with->columns));
    parts_put_number(saved, "logarithm", with->method == SCALE_LOG);
    double *centres = parts_add(saved, "centres", ELEMENT_F64, SHAPE(with->columns.count));
    double *spreads = parts_add(saved, "spreads", ELEMENT_F64, SHAPE(with->columns.count));
    for (int at = 0; at < with->columns.count && with->method != SCALE_LOG; at++)
        TRY(learn_scale(with->method, rows, with->columns.values[at], &centres[at], &spreads[at]));
    return OK;
}

static status load(arena *memory, const parts *saved, void **step) {
    scaler *self = *step = NEW(memory, scaler, 1);
    double logarithm;
    const tensor *centres;
    const tensor *spreads;
    TRY(step_get_columns(memory, saved, &self->columns));
    TRY(parts_get_number(saved, "logarithm", &logarithm));
    TRY(parts_get(saved, "centres", ELEMENT_F64, SHAPE(self->columns.count), &centres));
    TRY(parts_get(saved, "spreads", ELEMENT_F64, SHAPE(self->columns.count), &spreads));
    self->logarithm = logarithm != 0;
    self->centres = centres->data;
    self->spreads = spreads->data;
    return OK;
}

static status apply(void *step, table *rows, int64_t *filled) {
    (void)filled;
    const scaler *self = step;
    for (int at = 0; at < self->columns.count; at++) {
        column *values;
        TRY(table_require(rows, self->columns.values[at], &values));
        TRY(column_make_numbers(rows, values));
        for (int64_t row = 0; row < rows->rows; row++) {
            double value = values->numbers[row];
            if (self->logarithm && value < 0)
                return refuse("column '%s' holds %g, and `log` takes no negative numbers",
                              values->name, value);
            values->numbers[row] = self->logarithm
                                       ? log1p(value)
                                       : step_scaled(value, self->centres[at], self->spreads[at]);
        }
    }
    return OK;
}

const step_kind scaler_step = {.fit = fit, .load = load, .apply = apply};
