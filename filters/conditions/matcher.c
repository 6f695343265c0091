#include "filters/conditions/matcher.h"

#include "filters/math/codes.h"
#include "filters/math/dates.h"
#include "pipes/cut.h"

enum { UNTESTED, FAILS, HOLDS };

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

/* Whether a cell passes, given that it is below (-1), at (0) or above (1) the value. */
static bool passes(test_kind kind, int order) {
    switch (kind) {
    case TEST_BELOW:
        return order < 0;
    case TEST_AT_MOST:
        return order <= 0;
    case TEST_ABOVE:
        return order > 0;
    case TEST_AT_LEAST:
        return order >= 0;
    default:
        return order == 0;
    }
}

/* Whole numbers are compared as such, since a double cannot tell long ones apart. */
static bool order_as_number(span word, const literal *value, int *order) {
    int64_t integer;
    double number;
    if (value->is_integer && text_to_integer(word, &integer))
        *order = ORDER(integer, value->integer);
    else if (value->is_number && text_to_real(word, &number))
        *order = ORDER(number, value->number);
    else
        return false;
    return true;
}

static status order_word(span word, const literal *value, int *order) {
    if (order_as_number(word, value, order))
        return OK;
    int64_t time;
    if (!value->is_time || !date_parse(word, ORDER_AUTO, &time))
        return refuse("the column holds '%.*s', which is not %s", SHOW(word),
                      value->is_number ? "a number" : "a date with one meaning");
    *order = ORDER(time, value->time);
    return OK;
}

static bool word_matches(const condition *rule, const literal *value, span word, bool is_id) {
    span text = value->text;
    int order;
    switch (rule->kind) {
    case TEST_STARTS:
        return span_starts_with(word, text);
    case TEST_ENDS:
        return span_ends_with(word, text);
    case TEST_CONTAINS:
        return text.length == 0 || memmem(word.start, word.length, text.start, text.length);
    case TEST_MATCHES: {
        SCRATCH(scratch);
        return regexec(rule->pattern, text_from(scratch, word), 0, NULL, 0) == 0;
    }
    default:
        return span_equal(word, text) ||
               (!is_id && !value->quoted && order_as_number(word, value, &order) && order == 0);
    }
}

status matcher_test(const condition *rule, span word, bool is_id, bool *met) {
    bool holds = false;
    if (condition_orders(rule)) {
        int order;
        TRY(order_word(word, &rule->values[0], &order));
        holds = passes(rule->kind, order);
    } else {
        for (int at = 0; at < rule->count && !holds; at++)
            holds = word_matches(rule, &rule->values[at], word, is_id);
    }
    *met = holds != rule->negated;
    return OK;
}

static status test_word(matcher *self, const dictionary *words, int32_t code) {
    bool met;
    TRY(matcher_test(&self->rule, dictionary_word(words, code), *words->space != '\0', &met));
    self->verdicts[code] = met ? HOLDS : FAILS;
    return OK;
}

static status test_words(matcher *self, const column *source, int64_t rows, const uint8_t *open,
                         bool *holds) {
    SCRATCH(scratch);
    const column *text = column_as_text(scratch, source, rows);
    if (self->serial != text->words->serial) {
        arena_free(self->verdicts);
        self->verdicts = NULL;
        self->serial = text->words->serial;
    }
    self->verdicts = arena_reserve(self->memory, self->verdicts, (size_t)text->words->count, 1);
    for (int64_t row = 0; row < rows; row++) {
        int32_t code = text->codes[row];
        if (!open[row] || code == NO_CODE)
            continue;
        if (self->verdicts[code] == UNTESTED)
            TRY(test_word(self, text->words, code));
        holds[row] = self->verdicts[code] == HOLDS;
    }
    return OK;
}

static int order_cell(const column *source, int64_t row, const literal *value) {
    if (source->type == COLUMN_TIME)
        return ORDER(source->integers[row], value->time);
    /* A float that is written as 0.1 must equal 0.1. */
    if (source->type == COLUMN_NUMBER)
        return ORDER(source->numbers[row], source->single ? (float)value->number : value->number);
    if (value->is_integer)
        return ORDER(source->integers[row], value->integer);
    return ORDER((double)source->integers[row], value->number);
}

static status test_cells(const condition *rule, const column *source, int64_t rows, bool *holds) {
    for (int at = 0; at < rule->count; at++) {
        const literal *value = &rule->values[at];
        if (source->type == COLUMN_TIME && !value->is_time)
            return refuse("the column holds times, and '%.*s' is not a date such as 2024-01-31",
                          SHOW(value->text));
        if (source->type != COLUMN_TIME && !value->is_number)
            return refuse("the column holds numbers, and '%.*s' is not one", SHOW(value->text));
        for (int64_t row = 0; row < rows; row++)
            holds[row] |= passes(rule->kind, order_cell(source, row, value));
    }
    for (int64_t row = 0; row < rows; row++)
        holds[row] = holds[row] != rule->negated && !column_missing(source, row);
    return OK;
}

static status test_rows(matcher *self, const table *rows, const uint8_t *open, bool *holds) {
    const condition *rule = &self->rule;
    column *source;
    TRY(table_require(rows, rule->column, &source));
    if (rule->kind == TEST_MISSING) {
        for (int64_t row = 0; row < rows->rows; row++)
            holds[row] = column_missing(source, row) != rule->negated;
        return OK;
    }
    if (source->type == COLUMN_TEXT || rule->kind > TEST_IN)
        return test_words(self, source, rows->rows, open, holds);
    return test_cells(rule, source, rows->rows, holds);
}

status matcher_close(matcher *self, const table *rows, bool decisive, uint8_t *open,
                     int64_t *closed) {
    SCRATCH(scratch);
    bool *holds = NEW(scratch, bool, rows->rows);
    TRY_AT(test_rows(self, rows, open, holds), "condition '%s'", self->rule.text);
    int64_t count = 0;
    for (int64_t row = 0; row < rows->rows; row++) {
        uint8_t closing = open[row] & (holds[row] == decisive);
        open[row] ^= closing;
        count += closing;
    }
    *closed += count;
    return OK;
}
