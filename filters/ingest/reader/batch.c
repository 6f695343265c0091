#include "filters/ingest/reader/batch.h"

#include "filters/conditions/matcher.h"

batch *batch_new(arena *memory, const recipe *how, const table *pattern) {
    batch *self = NEW(memory, batch, 1);
    *self = (batch){how, records_new(memory), table_like(memory, pattern)};
    return self;
}

/* Returns how many went. */
static int32_t drop_missing(records *rows, text_list missing, int position) {
    const span *cells = rows->cells + position;
    int32_t *firsts = rows->firsts;
    int32_t count = rows->count;
    int32_t kept = 0;
    for (int32_t row = 0; row < count; row++)
        if (!is_missing(missing, cells[firsts[row]]))
            firsts[kept++] = firsts[row];
    rows->count = kept;
    return count - kept;
}

/* The row may be one that nobody is to see, so a refusal does not quote it. */
static status drop_excluded(records *rows, text_list missing, const exclusion *test,
                            int64_t *dropped) {
    const condition *rule = &test->rule;
    int32_t kept = 0;
    for (int32_t row = 0; row < rows->count; row++) {
        span cell = records_cell(rows, row, test->position);
        bool absent =
            is_missing(missing, cell) || (condition_orders(rule) && value_is_unknown(cell));
        bool met = rule->kind == TEST_MISSING && absent != rule->negated;
        if (rule->kind != TEST_MISSING && !absent &&
            matcher_test(rule, cell, test->is_id, &met) != OK)
            return refuse_row(rows, row,
                              "condition '%s': the cell is not a plain number or a date with one "
                              "meaning; test it later, with clean.drop",
                              rule->text);
        if (!met)
            rows->firsts[kept++] = rows->firsts[row];
    }
    *dropped += rows->count - kept;
    rows->count = kept;
    return OK;
}

status batch_select(records *rows, const recipe *how) {
    TRY(records_split(rows, &how->form));
    for (int each = 0; each < how->with->drop.count; each++)
        TRY(drop_excluded(rows, how->with->missing, &how->fields.exclusions[each],
                          &rows->tally.excluded[each]));
    if (rows->split.is_full && how->with->missing.count == 0)
        return OK;
    for (int each = 0; each < how->fields.count; each++) {
        const field *id = &how->fields.each[each];
        if (id->required)
            *(same(id->name, "user") ? &rows->tally.without_user : &rows->tally.without_item) +=
                drop_missing(rows, how->with->missing, id->position);
    }
    return OK;
}

/* A count that is no number stays, to be refused with the other values. */
static void drop_returns(records *rows, const recipe *how, int position) {
    int32_t kept = 0;
    for (int32_t row = 0; row < rows->count; row++) {
        span cell = records_cell(rows, row, position);
        double count = 0;
        if (!value_number(cell, how->decimal, &count) || count > 0 ||
            is_missing(how->with->missing, cell))
            rows->firsts[kept++] = rows->firsts[row];
    }
    rows->tally.returns += rows->count - kept;
    rows->count = kept;
}

/* Seconds among milliseconds would all fall in January 1970. */
static inline bool read_time(const recipe *how, const field *source, span cell, int64_t *time) {
    return value_time(cell, how->decimal, source->unit, how->order, time) &&
           (source->unit <= UNIT_SECONDS || how->with->time_unit != UNIT_AUTO || *time <= 0 ||
            *time > 365 * MICROSECONDS_PER_DAY);
}

static const char *explain(const recipe *how, const field *source, span cell) {
    double number = 0;
    if (!value_number(cell, how->decimal, &number) && value_any_number(cell, &number))
        return "has another decimal mark than the file is read with; see the option 'decimal'";
    if (source->type == COLUMN_TIME && value_number(cell, how->decimal, &number))
        return "is not a time of the same kind as the others; see the option 'time_unit'";
    if (source->type == COLUMN_TIME && value_is_date(cell))
        return "does not suit the order of the file's dates; see the option 'date_order'";
    if (source->type == COLUMN_TIME)
        return "is not a date or time; if it stands for none, add it to the option 'missing'";
    if (source->type == COLUMN_INTEGER)
        return "is not a whole number; if it stands for none, add it to the option 'missing'";
    return "is not a number; if it stands for none, add it to the option 'missing'";
}

static status read_values(const batch *self, const field *source, column *target) {
    const recipe *how = self->how;
    const records *rows = self->rows;
    const text_list unknowns = how->with->missing;
    const column_type type = source->type;
    const span *cells = rows->cells + source->position;
    const int32_t *firsts = rows->firsts;
    for (int32_t row = 0, count = rows->count; row < count; row++) {
        span cell = cells[firsts[row]];
        bool missing = is_missing(unknowns, cell);
        if (!missing &&
            (type == COLUMN_NUMBER ? value_number(cell, how->decimal, &target->numbers[row])
             : type == COLUMN_TIME ? read_time(how, source, cell, &target->integers[row])
                                   : value_integer(cell, how->decimal, &target->integers[row])))
            continue;
        if (!missing && source->in_words && value_yes_or_no(cell, &target->numbers[row]))
            continue;
        if (!missing && !value_is_unknown(cell))
            return refuse_row(rows, row, "'%.*s' in %s %s%s", SHOW(cell), source->label,
                              explain(how, source, cell), field_way_out(rows->memory, source));
        column_set_missing(target, row);
    }
    return OK;
}

static status gather_words(const batch *self, const field *source, span *words) {
    const records *rows = self->rows;
    const text_list missing = self->how->with->missing;
    const span *cells = rows->cells + source->position;
    const int32_t *firsts = rows->firsts;
    for (int32_t row = 0, count = rows->count; row < count; row++) {
        span cell = cells[firsts[row]];
        if (cell.length > LONGEST_WORD)
            return refuse_row(rows, row, "a cell in %s is longer than %d MB", source->label,
                              LONGEST_WORD >> 20);
        words[row] = is_missing(missing, cell) ? (span){0} : cell;
    }
    return OK;
}

status batch_parse(batch *self) {
    const recipe *how = self->how;
    records *rows = self->rows;
    TRY(batch_select(rows, how));
    const field *count = fields_find(&how->fields, "count");
    if (count && how->with->as == AS_INTERACTIONS && how->with->returns == RETURNS_DROP)
        drop_returns(rows, how, count->position);

    table_resize(self->columns, rows->count);
    self->words = arena_reserve(rows->memory, self->words,
                                (size_t)rows->count * (size_t)how->fields.count + 1, sizeof(span));
    for (int each = 0; each < how->fields.count; each++) {
        const field *source = &how->fields.each[each];
        if (source->type == COLUMN_TEXT)
            TRY(gather_words(self, source, self->words + (int64_t)each * rows->count));
        else
            TRY(read_values(self, source, self->columns->columns[each]));
    }
    return OK;
}

void batch_code(batch *self) {
    const table *columns = self->columns;
    for (int each = 0; each < columns->width; each++) {
        const column *target = columns->columns[each];
        if (target->type == COLUMN_TEXT)
            dictionary_add_all(target->words, self->words + each * columns->rows, columns->rows,
                               target->codes);
    }
}
