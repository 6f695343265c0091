#include "filters/serve/cells.h"

#include "filters/serve/limits.h"

#include <math.h>

static status read_cell(arena *memory, column *into, int64_t row, json_t *value) {
    if (into->type == COLUMN_TIME)
        return given_time(value, &into->integers[row]);
    if (into->type == COLUMN_TEXT) {
        if (!json_is_string(value) && !json_is_number(value)) /* such as the age group 30 */
            return refuse("expected text");
        if (json_is_string(value))
            TRY(given_as_text(value, 0, LONGEST_TEXT));
        span text =
            json_is_string(value) ? json_span(value) : span_of(json_scalar_text(memory, value));
        into->codes[row] = dictionary_add(into->words, text);
        return OK;
    }
    TRY(given_within(value, 0, 0));
    double number = json_number_value(value);
    if (into->type == COLUMN_NUMBER)
        into->numbers[row] = number;
    else if (number == floor(number) && fabs(number) <= 0x1p53)
        into->integers[row] = (int64_t)number;
    else
        return refuse("expected a whole number");
    return OK;
}

static column *column_like(table *rows, const column *known) {
    column *found = table_find(rows, known->name);
    if (found)
        return found;
    found = table_add(rows, known->name, known->type, NULL);
    for (int64_t row = 0; row < rows->rows; row++)
        column_set_missing(found, row);
    return found;
}

status cells_read(const table *known, json_t *given, table *rows, int64_t row) {
    const char *name;
    json_t *value;
    json_object_foreach(given, name, value) {
        column *wanted;
        TRY(table_require(known, name, &wanted));
        column *into = column_like(rows, wanted);
        if (!json_is_null(value))
            TRY_AT(read_cell(rows->memory, into, row, value), "%s", name);
    }
    return OK;
}
