#include "filters/ingest/reader/header.h"

#include "filters/ingest/reader/roles.h"

#include <ctype.h>
#include <sys/param.h>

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

static bool is_filled(span cell) {
    return cell.length > 0;
}

static bool has_digit(span cell) {
    for (size_t each = 0; each < cell.length; each++)
        if (isdigit((uint8_t)cell.start[each]))
            return true;
    return false;
}

/* No table is wider, and a row may have millions of cells. */
static int examined_width(const grid *sample, int32_t row) {
    return MIN(grid_width(sample, row), MOST_COLUMNS);
}

static int count_cells(const grid *sample, int32_t row, bool (*test)(span)) {
    int count = 0;
    for (int each = 0; each < examined_width(sample, row); each++)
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
    for (int each = 0; each < examined_width(sample, row); each++) {
        span name = grid_row(sample, row)[each];
        if (value_is_number_or_date(name))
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

/* Such as `user,2023,2024`. */
static bool opens_with_id_name(const grid *sample, row_meaning as) {
    span first = grid_row(sample, 0)[0];
    return role_fit(ROLE_USER, as, first) == BEST_FIT || role_fit(ROLE_ITEM, as, first) == BEST_FIT;
}

/* The row with the most known names, above the first full row of data. One known name may be
 * chance, so it counts only in a row of words that is fuller than any title above it. */
static table_start find_named_row(const grid *sample, const reader_settings *with, int width) {
    table_start best = {.kind = START_HEADER};
    int fullest = 0;
    for (int32_t row = 0; row < sample->rows && row <= MOST_ROWS_ABOVE; row++) {
        int filled = count_cells(sample, row, is_filled);
        int known = count_known_names(sample, row, with);
        bool comment = is_comment(sample, row, width);
        bool wordy = count_cells(sample, row, value_is_number_or_date) == 0 ||
                     (row == 0 && filled > 2 && opens_with_id_name(sample, with->as));
        int below = row + 1 < sample->rows ? grid_used_width(sample, row + 1) : 0;
        bool spans = grid_width(sample, row) >= MIN(below, width);
        bool stands_out =
            spans && wordy && !comment && filled > fullest && (filled > 1 || width == 1);
        if (known > best.known_names && (known >= 2 ? spans || row == 0 : stands_out))
            best = (table_start){row, START_HEADER, known};
        if (comment)
            continue;
        if (filled >= MIN(width, MOST_COLUMNS) && (!wordy || best.known_names >= 2))
            break;
        fullest = MAX(fullest, filled);
    }
    return best;
}

/* The first row that is neither a comment nor a title in a lone cell. */
static int32_t first_full_row(const grid *sample, int width) {
    int32_t row = 0;
    while (row + 1 < sample->rows &&
           (is_comment(sample, row, width) || (width > 1 && grid_used_width(sample, row) == 1 &&
                                               !value_is_number_or_date(grid_row(sample, row)[0]))))
        row++;
    return row;
}

/* The text before the digits that end a cell, and their value. False without such digits. */
static bool split_numbered(span cell, span *stem, int64_t *number) {
    *stem = cell;
    while (stem->length > 0 && isdigit((uint8_t)stem->start[stem->length - 1]))
        stem->length--;
    return text_to_integer((span){cell.start + stem->length, cell.length - stem->length}, number);
}

/* What programs write for unnamed columns: `V1,V2`, `_c0,_c1`, or from pandas `0,1,2` and `,0,1`.
 * Bare numbers are as likely to be ids, so they count only after a blank or above words. */
static bool is_numbering(const grid *sample, int32_t row) {
    const span *names = grid_row(sample, row);
    int first = names[0].length == 0;
    int width = grid_used_width(sample, row);
    span stem;
    int64_t start = 0;
    if (width < first + 2 || !split_numbered(names[first], &stem, &start) || start > 1)
        return false;
    for (int each = first + 1; each < width; each++) {
        span other;
        int64_t number = 0;
        if (!split_numbered(names[each], &other, &number) || !span_equal(other, stem) ||
            number != start + each - first)
            return false;
    }
    bool above_words =
        row + 1 < sample->rows && count_cells(sample, row + 1, value_is_number_or_date) <
                                      count_cells(sample, row + 1, is_filled);
    return stem.length > 0 || first > 0 || (start == 0 && above_words);
}

/* A name does not come again in its column, and is unlike the numbers below it. */
static start_kind judge_unknown_names(const grid *sample, int32_t first, row_meaning as) {
    bool numbering = is_numbering(sample, first);
    if (count_cells(sample, first, value_is_number_or_date) > 0)
        return numbering ? START_UNCLEAR : START_DATA;
    const span *names = grid_row(sample, first);
    for (int32_t row = first + 1; row < sample->rows; row++)
        for (int each = 0; each < grid_width(sample, first) && each < grid_width(sample, row);
             each++) {
            span cell = grid_row(sample, row)[each];
            if (row == first + 1 && value_is_number_or_date(cell) && !value_is_unknown(names[each]))
                return START_HEADER;
            if (cell.length > 0 && span_equal(cell, names[each]))
                return START_DATA;
        }
    if (as == AS_TABLE)
        return START_HEADER;
    return count_cells(sample, first, has_digit) > 0 && !numbering ? START_DATA : START_UNCLEAR;
}

static bool asks_by_name(const text_map *columns) {
    int64_t position = 0;
    for (int each = 0; each < columns->count; each++)
        if (!same(columns->values[each], "none") &&
            !text_to_integer(span_of(columns->values[each]), &position))
            return true;
    return false;
}

table_start header_find(const grid *sample, const reader_settings *with) {
    int32_t rows = 0;
    int width = usual_width(sample, &rows);
    if (with->like && with->header == HEADER_PRESENT)
        return (table_start){0, START_HEADER};
    int32_t first = first_full_row(sample, width);
    if (with->header == HEADER_ABSENT)
        return (table_start){first, START_DATA};
    table_start named = find_named_row(sample, with, width);
    if (with->header == HEADER_PRESENT)
        return named.known_names > 0 ? named : (table_start){first, START_HEADER};
    start_kind judged = judge_unknown_names(sample, first, with->as);
    /* Interactions need two names; in `u1,book` the one is an item. */
    bool by_chance = named.known_names == 1 && with->as == AS_INTERACTIONS &&
                     judged == START_DATA && !asks_by_name(&with->columns) &&
                     !opens_with_id_name(sample, with->as);
    return named.known_names > 0 && !by_chance ? named : (table_start){first, judged};
}
