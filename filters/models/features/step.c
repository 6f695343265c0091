#include "filters/models/features/step.h"

#include "filters/math/groups.h"
#include "filters/math/sort.h"
#include "filters/models/saved.h"

#include <math.h>
#include <sys/param.h>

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
    int32_t width;
    TRY(saved_integer(saved, "width", 1, MOST_COLUMNS, &width));
    *names = (text_list){width, NEW(memory, const char *, width + 1)};
    for (int at = 0; at < names->count; at++)
        TRY(parts_get_text(saved, text_format(memory, "columns/%d", at), &names->values[at]));
    return OK;
}

status step_observe(arena *memory, const table *rows, const char *name, observations *found) {
    column *source;
    double *values;
    TRY(groups_require(rows));
    TRY(table_require(rows, name, &source));
    TRY(table_numbers(memory, rows, source, &values));
    int32_t count = 0;
    for (int32_t row = 0; row < rows->rows; row++)
        if (!isnan(values[row]))
            values[count++] = values[row];
    if (count == 0)
        return refuse("column '%s' has no values to learn from", name);

    *found =
        (observations){.count = count, .values = values, .lowest = values[0], .highest = values[0]};
    /* Summing differences from the first keeps the mean of equal values exact. */
    double excess = 0;
    for (int32_t at = 0; at < count; at++) {
        found->lowest = MIN(found->lowest, values[at]);
        found->highest = MAX(found->highest, values[at]);
        excess += values[at] - values[0];
    }
    found->mean = values[0] + excess / count;
    if (!isfinite(found->mean))
        return refuse("column '%s' holds numbers too large to add up", name);
    return OK;
}

double step_median(observations *self) {
    sort_numbers(self->values, self->count);
    return sorted_quantile(self->values, self->count, 0.5);
}

double step_deviation(const observations *self) {
    double sum = 0;
    for (int32_t at = 0; at < self->count; at++)
        sum += (self->values[at] - self->mean) * (self->values[at] - self->mean);
    return sqrt(sum / self->count);
}
