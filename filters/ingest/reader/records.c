#include "filters/ingest/reader/records.h"

#include "filters/ingest/reader/json_lines.h"
#include "filters/ingest/reader/roles.h"

records *records_new(arena *memory) {
    records *self = NEW(memory, records, 1);
    self->memory = self->text.memory = self->split.memory = memory;
    self->values = arena_new(memory);
    return self;
}

static void reserve_rows(records *self, size_t count) {
    self->firsts = arena_reserve(self->memory, self->firsts, count + 1, sizeof(int32_t));
}

static void reserve_cells(records *self, size_t count) {
    self->cells = self->added = arena_reserve(self->memory, self->added, count + 1, sizeof(span));
}

span *records_add(records *self, int width) {
    int32_t first = self->count * width;
    reserve_rows(self, (size_t)self->count);
    reserve_cells(self, (size_t)first + (size_t)width);
    self->firsts[self->count++] = first;
    return self->added + first;
}

/* Files that were joined end to end each bring their header, perhaps after a byte order mark. */
static inline bool is_header(const span *cells, const layout *form) {
    for (int each = form->width - 1; each > 0; each--)
        if (cells[each].length != form->names[each].length ||
            !span_equal(cells[each], form->names[each]))
            return false;
    bool marked = cells[0].length > 3 && memcmp(cells[0].start, "\ufeff", 3) == 0;
    return (marked && form->width > 1) || span_equal(cells[0], form->names[0]);
}

static bool says_total(span cell) {
    for (const char *const *word = NAMES("total", "totals", "grand total"); *word; word++)
        if (names_alike(cell, span_of(*word)))
            return true;
    return false;
}

/* What a spreadsheet puts under a table: that word, and sums or nothing. An id that happens to be
 * the word is spared if the row above has it too. */
static bool ends_in_totals(const grid *split) {
    int32_t last = split->rows - 1;
    if (last < 1 || !says_total(*grid_row(split, last)) || says_total(*grid_row(split, last - 1)))
        return false;
    for (int each = 1; each < grid_width(split, last); each++) {
        span cell = grid_row(split, last)[each];
        if (cell.length > 0 && !value_any_number(cell, &(double){0}))
            return false;
    }
    return true;
}

static status refuse_width(const records *self, int32_t row, const layout *form) {
    int width = grid_width(&self->split, row);
    span first = *grid_row(&self->split, row);
    const char *start =
        form->discreet ? "" : text_format(self->values, " that starts '%.*s'", SHOW(first));
    return refuse_at(&self->text, first.start,
                     "the row%s has %d cell%s, but the %s has %d (separator: %s)%s", start, width,
                     width == 1 ? "" : "s", form->names ? "header" : "first row", form->width,
                     layout_separator_name(form),
                     form->names ? ""
                                 : "; if a line is a user and then their items, set the option "
                                   "'format' to adjacency");
}

static status take_table(records *self, const layout *form) {
    const grid *split = &self->split;
    reserve_rows(self, (size_t)split->rows);
    self->cells = split->cells;
    bool totalled =
        self->text.is_last && form->names && !form->marks.verbatim && ends_in_totals(split);
    self->tally.totals += totalled;
    int32_t count = 0;
    for (int32_t row = 0; row < split->rows - totalled; row++) {
        int width = grid_width(split, row);
        if (width < form->width ||
            (width > form->width && grid_used_width(split, row) > form->width))
            return refuse_width(self, row, form);
        if (form->names && !form->marks.verbatim && is_header(grid_row(split, row), form))
            self->tally.repeated_headers++;
        else
            self->firsts[count++] = split->starts[row];
    }
    self->count = count;
    return OK;
}

static status take_pairs(records *self) {
    const grid *split = &self->split;
    size_t most = (size_t)split->starts[split->rows];
    reserve_rows(self, most);
    reserve_cells(self, 2 * most);
    span *pair = self->added;
    for (int32_t row = 0; row < split->rows; row++) {
        const span *cells = grid_row(split, row);
        int width = grid_used_width(split, row);
        if (cells[0].length > LONGEST_SHARED_ID)
            return refuse_at(&self->text, cells[0].start, "the user's id is longer than %d bytes",
                             LONGEST_SHARED_ID);
        self->tally.without_item += width == 1;
        for (int each = 1; each < width; each++) {
            self->firsts[self->count++] = (int32_t)(pair - self->added);
            *pair++ = cells[0];
            *pair++ = cells[each];
        }
    }
    return OK;
}

status records_split(records *self, const layout *form) {
    self->count = 0;
    TRY(chunk_check_text(&self->text));
    if (form->format == FORMAT_JSON_LINES)
        return json_lines_split(self, form);
    TRY(grid_split(&self->split, &self->text, &form->marks));
    return form->format == FORMAT_TABLE ? take_table(self, form) : take_pairs(self);
}
