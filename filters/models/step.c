#include "filters/models/step.h"

#include "filters/math/groups.h"
#include "filters/math/sort.h"

#include <math.h>

status step_put_columns(parts *saved, const text_list *names) {
    if (names->count == 0)
        return refuse("`columns` needs a column");
    for (int at = 0; at < names->count; at++)
        if (text_position(names->values, names->values[at]) != at)
            return refuse("`columns` lists '%s' twice", names->values[at]);
    parts_put_number(saved, "width", names->count);
    SCRATCH(scratch);
    for (int at = 0; at < names->count; at++)
        parts_put_text(saved, text_format(scratch, "columns/%d", at), names->values[at]);
    return OK;
}

status step_get_columns(arena *memory, const parts *saved, text_list *names) {
    double width;
    TRY(parts_get_number(saved, "width", &width));
    if (!(width >= 1 && width <= MOST_COLUMNS))
        return refuse("the saved step claims %g columns", width);
    *names = (text_list){(int)width, NEW(memory, const char *, width + 1)};
    for (int at = 0; at < names->count; at++)
        TRY(parts_get_text(saved, text_format(memory, "columns/%d", at), &names->values[at]));
    return OK;
}

status step_observe(arena *memory, const table *rows, const char *name, observations *found) {
    SCRATCH(scratch);
    column *source;
    double *numbers;
    TRY(groups_require(rows));
    TRY(table_require(rows, name, &source));
    TRY(table_numbers(scratch, rows, source, &numbers));
    keyed_row *order = NEW(scratch, keyed_row, 2 * rows->rows);
    int32_t count = 0;
    for (int32_t row = 0; row < rows->rows; row++)
        if (!isnan(numbers[row]))
            order[count++] = (keyed_row){sort_key(numbers[row]), row};
    if (count == 0)
        return refuse("column '%s' has no values to learn from", name);
    sort_rows(order, order + count, count);

    double *sorted = NEW(memory, double, count);
    /* Summing differences from the lowest keeps the mean of equal values exact. */
    double excess = 0;
    for (int32_t at = 0; at < count; at++) {
        sorted[at] = numbers[order[at].row];
        excess += sorted[at] - sorted[0];
    }
    *found = (observations){count, sorted, sorted[0] + excess / count};
    return isfinite(found->mean) ? OK
                                 : refuse("column '%s' holds numbers too large to add up", name);
}

double step_quantile(const observations *self, double share) {
    double place = share * (self->count - 1);
    double below = self->sorted[(int32_t)floor(place)];
    double above = self->sorted[(int32_t)ceil(place)];
    return below + (above - below) * (place - floor(place));
}
