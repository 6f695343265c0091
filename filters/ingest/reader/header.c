#include "filters/ingest/reader/header.h"

#include "filters/ingest/reader/roles.h"

#include <ctype.h>

enum { MOST_ROWS_ABOVE = 50 };

int usual_width(const grid *sample, int32_t *rows) {
    SCRATCH(scratch);
    int32_t *counts = NEW(scratch, int32_t, sample->starts[sample->rows] + 1);
    int usual = 0;
    for (int32_t row = 0; row < sample->rows; row++) {
        int width = grid_width(sample, row);
        counts[width]++;
        if (counts[width] > counts[usual] || (counts[width] == counts[usual] && width > usual))
            usual = width;
    }
    *rows = counts[usual];
    return usual;
}

static bool is_value(span cell) {
    double number = 0;
    int64_t time = 0;
    return value_number(cell, '.', &number) || value_number(cell, ',', &number) ||
           date_parse(cell, ORDER_DMY, &time) || date_parse(cell, ORDER_MDY, &time);
}

static bool is_filled(span cell) {
    return cell.length > 0;
}

static bool has_digit(span cell) {
    for (size_t each = 0; each < cell.length; each++)
        if (isdigit((uint8_t)cell.start[each]))
            return true;
    return false;
}

static int count_cells(const grid *sample, int32_t row, bool (*test)(span)) {
    int count = 0;
    for (int each = 0; each < grid_width(sample, row); each++)
        count += test(grid_row(sample, row)[each]);
    return count;
}

static bool is_among(span name, const char **names, int count) {
    for (int each = 0; each < count; each++)
        if (!same(names[each], "none") && names_alike(name, span_of(names[each])))
            return true;
    return false;
}

static int count_known_names(const grid *sample, int32_t row, const reader_settings *with) {
    int count = 0;
    for (int each = 0; each < grid_width(sample, row); each++) {
        span name = grid_row(sample, row)[each];
        if (is_value(name))
            continue;
        bool known = is_among(name, with->columns.values, with->columns.count) ||
                     is_among(name, with->keep.values, with->keep.count);
        for (role part = 0; part < ROLES && !known; part++)
            known = role_fit(part, with->as, name) > 0;
        count += known;
    }
    return count;
}

static bool is_comment(const grid *sample, int32_t row, int width) {
    span first = grid_row(sample, row)[0];
    if (first.length == 0 || (first.start[0] != '#' && first.start[0] != '%'))
        return false;
    return grid_width(sample, row) != width || first.length == 1 || first.start[1] == ' ';
}

/* A title has fewer cells than the header below it, and is no row of numbers. One known name
 * may be chance, so it counts only in a row that is fuller than all above and holds no value. */
static table_start find_named_row(const grid *sample, const reader_settings *with, int width) {
    table_start best = {.kind = START_HEADER};
    int fullest = 0;
    for (int32_t row = 0; row < sample->rows && row <= MOST_ROWS_ABOVE; row++) {
        int filled = count_cells(sample, row, is_filled);
        int values = count_cells(sample, row, is_value);
        int known = count_known_names(sample, row, with);
        int below = row + 1 < sample->rows ? grid_used_width(sample, row + 1) : 0;
        bool spans = grid_width(sample, row) >= below || grid_width(sample, row) >= width;
        bool likely = known >= 2
                          ? spans || row == 0
                          : spans && filled > fullest && values == 0 &&
                                (filled > 1 || width == 1) && !is_comment(sample, row, width);
        if (likely && known > best.known_names)
            best = (table_start){row, START_HEADER, known};
        if (is_comment(sample, row, width))
            continue;
        if (filled >= width && (values > 0 || best.known_names >= 2))
            break;
        fullest = filled > fullest ? filled : fullest;
    }
    return best;
}

/* The first row that is neither a comment nor a title in a lone cell. */
static int32_t find_first_row(const grid *sample, int width) {
    int32_t row = 0;
    while (row + 1 < sample->rows &&
           (is_comment(sample, row, width) || (width > 1 && grid_used_width(sample, row) == 1 &&
                                               !is_value(grid_row(sample, row)[0]))))
        row++;
    return row;
}

/* A name does not come again in its column, and is unlike the numbers below it. */
static start_kind judge_unknown_names(const grid *sample, int32_t first, row_meaning as) {
    if (count_cells(sample, first, is_value) > 0)
        return START_DATA;
    const span *names = grid_row(sample, first);
    for (int32_t row = first + 1; row < sample->rows; row++)
        for (int each = 0; each < grid_width(sample, first) && each < grid_width(sample, row);
             each++) {
            span cell = grid_row(sample, row)[each];
            if (row == first + 1 && is_value(cell) && !value_is_unknown(names[each]))
                return START_HEADER;
            if (cell.length > 0 && span_equal(cell, names[each]))
                return START_DATA;
        }
    if (as == AS_TABLE)
        return START_HEADER;
    return count_cells(sample, first, has_digit) > 0 ? START_DATA : START_UNCLEAR;
}

table_start header_find(const grid *sample, const reader_settings *with) {
    int32_t rows = 0;
    int width = usual_width(sample, &rows);
    if (with->header == HEADER_ABSENT)
        return (table_start){find_first_row(sample, width), START_DATA};
    table_start named = find_named_row(sample, with, width);
    if (named.known_names > 0)
        return named;
    int32_t row = find_first_row(sample, width);
    if (with->header == HEADER_PRESENT)
        return (table_start){row, START_HEADER};
    return (table_start){row, judge_unknown_names(sample, row, with->as)};
}
