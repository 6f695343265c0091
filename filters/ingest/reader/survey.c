#include "filters/ingest/reader/survey.h"

#include "filters/ingest/reader/batch.h"

#include <math.h>

enum { POINT = 1, COMMA = 2, ANY_ORDER = 1 << ORDER_DMY | 1 << ORDER_MDY | 1 << ORDER_YMD };

/* A choice between readings, which each cell may narrow. */
typedef struct {
    unsigned open;        /* a bit for each reading that has suited every cell */
    bool matters;         /* so that reading on is worth it */
    const char *doubt;    /* the first cell that had two meanings, with its place */
    const field *doubted; /* the field of that cell */
} question;

typedef struct {
    arena *memory;
    recipe *how;
    records *rows;
    const field *weighing;
    question decimal;
    question order;
} survey;

static bool is_settled(const question *self) {
    return __builtin_popcount(self->open) == 1;
}

/* A cell that suits no open reading is left for the full pass to refuse. */
static void narrow(question *self, unsigned suits) {
    if (self->open & suits)
        self->open &= suits;
}

static void note_doubt(const survey *self, question *asked, int32_t row, span cell) {
    const records *rows = self->rows;
    asked->matters = true;
    if (asked->doubt)
        return;
    asked->doubted = self->weighing;
    asked->doubt = text_format(
        self->memory, "%s:%lld: '%.*s'", rows->text.file,
        (long long)chunk_line(&rows->text, records_cell(rows, row, rows->place).start), SHOW(cell));
}

static bool has_semicolons(const recipe *how) {
    return span_equal(how->form.marks.separator, span_of(";"));
}

/* 1,234 is always in doubt; 1.234 only among semicolons, where decimal commas are at home. */
static void weigh_number(survey *self, int32_t row, span cell) {
    double with_point = 0;
    double with_comma = 0;
    unsigned suits = (value_number(cell, '.', &with_point) ? POINT : 0) |
                     (value_number(cell, ',', &with_comma) ? COMMA : 0);
    narrow(&self->decimal, suits);
    if (suits == (POINT | COMMA) && with_point != with_comma &&
        (has_semicolons(self->how) || memchr(cell.start, ',', cell.length)))
        note_doubt(self, &self->decimal, row, cell);
}

static void weigh_date(survey *self, int32_t row, span cell) {
    if (!date_needs_order(cell))
        return;
    unsigned suits = 0;
    int64_t time = 0;
    for (date_order order = ORDER_DMY; order <= ORDER_YMD; order++)
        suits |= (unsigned)date_parse(cell, order, &time) << order;
    narrow(&self->order, suits);
    self->order.matters = true;
    if (suits && !date_parse(cell, ORDER_AUTO, &time))
        note_doubt(self, &self->order, row, cell);
}

/* Each unit's dates from 1973 to 5138 have a range of their own. */
static time_unit unit_of(double least, double most) {
    if (least >= 20000 && most < 80000)
        return UNIT_SPREADSHEET; /* 1954 to 2119 */
    if (most < 1e11)
        return UNIT_SECONDS;
    if (most < 1e14)
        return UNIT_MILLISECONDS;
    return most < 1e17 ? UNIT_MICROSECONDS : UNIT_NANOSECONDS;
}

static bool is_packed_date(span cell) {
    int64_t time = 0;
    return value_time(cell, NO_DECIMAL, UNIT_DATES, ORDER_YMD, &time) &&
           (memcmp(cell.start, "19", 2) == 0 || memcmp(cell.start, "20", 2) == 0);
}

/* Goes by most of the cells, so that a few bad ones are refused and do not decide. */
static time_unit find_unit(const survey *self, const field *source) {
    int32_t dates = 0;
    int32_t numbers = 0;
    double least = INFINITY;
    double most = 0;
    for (int32_t row = 0; row < self->rows->count; row++) {
        span cell = records_cell(self->rows, row, source->position);
        double number = 0;
        if (is_missing(self->how->with->missing, cell) || value_is_unknown(cell))
            continue;
        if (!value_any_number(cell, &number) || is_packed_date(cell)) {
            dates++;
            continue;
        }
        numbers++;
        least = fmin(least, number);
        most = fmax(most, fabs(number));
    }
    if (dates + numbers == 0)
        return UNIT_AUTO;
    return dates >= numbers ? UNIT_DATES : unit_of(least, most);
}

/* Returns whether the field has had a value. */
static bool weigh_field(survey *self, field *source) {
    if (source->type == COLUMN_TIME && source->unit == UNIT_AUTO)
        source->unit = find_unit(self, source);
    bool dates = source->type == COLUMN_TIME && source->unit == UNIT_DATES;
    if (source->type != COLUMN_TIME && has_semicolons(self->how))
        self->decimal.matters = true;
    self->weighing = source;
    const question *asked = dates ? &self->order : &self->decimal;
    for (int32_t row = 0; row < self->rows->count && !is_settled(asked); row++) {
        span cell = records_cell(self->rows, row, source->position);
        if (!is_missing(self->how->with->missing, cell))
            (dates ? weigh_date : weigh_number)(self, row, cell);
    }
    return source->type != COLUMN_TIME || source->unit != UNIT_AUTO;
}

static status read_until_settled(survey *self) {
    const field_list *fields = &self->how->fields;
    chunker *chunks = NULL;
    TRY(recipe_start(self->memory, self->how, false, &chunks));
    for (bool settled = false; !settled;) {
        TRY(chunker_next(chunks, &self->rows->text));
        if (self->rows->text.length == 0)
            break;
        TRY(batch_select(self->rows, self->how));
        settled = self->rows->count > 0;
        for (int each = 0; each < fields->count; each++)
            if (fields->each[each].type != COLUMN_TEXT)
                settled &= weigh_field(self, &fields->each[each]);
        settled &= is_settled(&self->decimal) || !self->decimal.matters;
        settled &= is_settled(&self->order) || !self->order.matters;
    }
    return OK;
}

status survey_values(recipe *how) {
    SCRATCH(scratch);
    const reader_settings *with = how->with;
    survey self = {scratch, how, records_new(scratch), .decimal = {POINT | COMMA},
                   .order = {ANY_ORDER}};
    if (with->decimal)
        self.decimal.open = same(with->decimal, ",") ? COMMA : POINT;
    if (with->date_order != ORDER_AUTO)
        self.order.open = 1U << with->date_order;
    bool has_values = false;
    for (int each = 0; each < how->fields.count; each++)
        has_values |= how->fields.each[each].type != COLUMN_TEXT;
    if (has_values)
        TRY(read_until_settled(&self));

    if (is_settled(&self.decimal))
        how->decimal = self.decimal.open == COMMA ? ',' : '.';
    else if (self.decimal.doubt)
        return refuse("%s may have decimals or thousands, and no other number tells; set the "
                      "option 'decimal' to '.' or ','%s",
                      self.decimal.doubt, field_way_out(scratch, self.decimal.doubted));
    if (is_settled(&self.order))
        how->order = __builtin_ctz(self.order.open);
    else if (self.order.doubt)
        return refuse("%s is a different date in each order, and no other date tells; set the "
                      "option 'date_order' to dmy, mdy or ymd%s",
                      self.order.doubt, field_way_out(scratch, self.order.doubted));
    return OK;
}
