#include "filters/models/coordinates.h"

#include "pipes/report.h"

#include <math.h>

/* No coordinate has thousands, so a comma can only be the decimal mark. */
static double degrees_in(span text) {
    char plain[64];
    if (text.length > sizeof plain)
        return INFINITY;
    for (size_t at = 0; at < text.length; at++)
        plain[at] = (char)(text.start[at] == ',' ? '.' : text.start[at]);
    double parsed;
    return text_to_real((span){plain, text.length}, &parsed) ? parsed : INFINITY;
}

/* NaN if it is missing, and infinite if it is no number. */
static double degrees_at(const column *source, int64_t row) {
    if (column_missing(source, row))
        return NAN;
    if (source->type == COLUMN_NUMBER)
        return source->numbers[row];
    if (source->type == COLUMN_INTEGER)
        return (double)source->integers[row];
    if (source->type != COLUMN_TEXT)
        return INFINITY;
    return degrees_in(dictionary_word(source->words, source->codes[row]));
}

/* Geocoders write 0, 0 for an address that they cannot find. There is only sea there. */
bool coordinates_possible(double north, double east) {
    return fabs(north) <= 90 && fabs(east) <= 180 && (north != 0 || east != 0);
}

coordinates coordinates_read(arena *memory, const table *rows) {
    const column *latitudes = table_find(rows, "latitude");
    const column *longitudes = table_find(rows, "longitude");
    if (!latitudes || !longitudes)
        return (coordinates){0};
    coordinates found = {NEW(memory, double, rows->rows), NEW(memory, double, rows->rows)};
    for (int64_t row = 0; row < rows->rows; row++) {
        double first = degrees_at(latitudes, row);
        double second = degrees_at(longitudes, row);
        bool possible = coordinates_possible(first, second);
        bool missing = isnan(first) || isnan(second);
        found.latitudes[row] = possible ? first : NAN;
        found.longitudes[row] = possible ? second : NAN;
        found.missing += missing;
        found.impossible += !possible && !missing;
        found.swapped += !possible && coordinates_possible(second, first);
    }
    return found;
}

void coordinates_report(const coordinates *self, const char *what) {
    if (self->missing > 0)
        report_note("%s without coordinates: %s", what, text_count(self->missing).text);
    if (self->impossible > 0)
        report_note("%s with impossible coordinates, which count as none: %s%s", what,
                    text_count(self->impossible).text,
                    2 * self->swapped > self->impossible ? "; are latitude and longitude swapped?"
                                                         : "");
}

static void replace_numbers(table *rows, const char *name, double *numbers) {
    column *old = table_find(rows, name);
    *old = (column){.name = old->name, .type = COLUMN_NUMBER, .borrowed = true};
    old->numbers = numbers;
}

coordinates coordinates_settle(arena *memory, table *rows) {
    coordinates found = coordinates_read(memory, rows);
    if (found.latitudes) {
        replace_numbers(rows, "latitude", found.latitudes);
        replace_numbers(rows, "longitude", found.longitudes);
    }
    return found;
}
