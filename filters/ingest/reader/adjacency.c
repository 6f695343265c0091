#include "filters/ingest/reader/adjacency.h"

#include "filters/ingest/reader/roles.h"
#include "pipes/dictionary.h"

#include <ctype.h>

/* So many ratings are never all different. */
enum { MANY_ROWS = 12 };

static bool column_repeats(const grid *sample, int position) {
    SCRATCH(scratch);
    dictionary *seen = dictionary_new(scratch, "");
    for (int32_t row = 0; row < sample->rows; row++) {
        int32_t known = seen->count;
        if (position < grid_width(sample, row) &&
            dictionary_add(seen, grid_row(sample, row)[position]) < known)
            return true;
    }
    return false;
}

/* Such as `10 11 12` or `10,11`. */
static bool is_list_of_numbers(span cell) {
    bool parted = false;
    for (size_t each = 0; each < cell.length; each++) {
        bool gap = cell.start[each] == ' ' || cell.start[each] == ',';
        if (!gap && !isdigit((uint8_t)cell.start[each]))
            return false;
        parted |= gap;
    }
    return parted;
}

static bool is_fraction(span cell) {
    double number = 0;
    return value_any_number(cell, &number) &&
           (memchr(cell.start, '.', cell.length) || memchr(cell.start, ',', cell.length));
}

static bool column_holds(const grid *sample, int position, bool (*test)(span)) {
    for (int32_t row = 0; row < sample->rows; row++)
        if (position < grid_width(sample, row) && test(grid_row(sample, row)[position]))
            return true;
    return false;
}

/* A list names each user once, holds only ids, and its lines usually differ in length. */
file_format adjacency_or_table(const grid *sample, table_start start, bool spaced) {
    int32_t even_rows = 0;
    int width = usual_width(sample, &even_rows);
    int32_t rows = sample->rows - start.row;
    bool even = even_rows >= rows;
    bool unlike_list = column_repeats(sample, 0) || column_holds(sample, 2, is_fraction) ||
                       column_holds(sample, 2, value_is_time);
    if (spaced && !even && even_rows * 2 <= rows && !unlike_list)
        return FORMAT_ADJACENCY;
    if (spaced)
        return (even && width == 2) || (unlike_list && even_rows * 2 > rows) ? FORMAT_TABLE
                                                                             : FORMAT_AUTO;
    if (unlike_list || start.kind == START_HEADER)
        return FORMAT_TABLE;
    bool holds_lists = width == 2 && column_holds(sample, 1, is_list_of_numbers);
    bool holds_ids = width > 2 && rows >= MANY_ROWS && !column_repeats(sample, 2);
    return holds_lists || holds_ids ? FORMAT_AUTO : FORMAT_TABLE;
}

int32_t adjacency_first_row(const grid *sample, const reader_settings *with) {
    int32_t row = 0;
    while (row < sample->rows && span_equal(*grid_row(sample, row), span_of("#")))
        row++;
    if (row == sample->rows || with->header == HEADER_ABSENT)
        return row;
    return row + (with->header == HEADER_PRESENT ||
                  role_fit(ROLE_USER, with->as, *grid_row(sample, row)) == BEST_FIT);
}
