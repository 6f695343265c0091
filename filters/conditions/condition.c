#include "filters/conditions/condition.h"

#include "filters/math/dates.h"
#include "pipes/cut.h"

#include <ctype.h>

typedef struct {
    const char *spelling;
    test_kind kind;
    bool negated;
} operator_name;

/* A spelling stands before any other that begins it. */
static const operator_name operators[] = {
    {"==", TEST_EQUAL},
    {"=", TEST_EQUAL},
    {"!=", TEST_EQUAL, true},
    {"<>", TEST_EQUAL, true},
    {"<=", TEST_AT_MOST},
    {"<", TEST_BELOW},
    {">=", TEST_AT_LEAST},
    {">", TEST_ABOVE},
    {"in", TEST_IN},
    {"not in", TEST_IN, true},
    {"starts_with", TEST_STARTS},
    {"not starts_with", TEST_STARTS, true},
    {"ends_with", TEST_ENDS},
    {"not ends_with", TEST_ENDS, true},
    {"contains", TEST_CONTAINS},
    {"not contains", TEST_CONTAINS, true},
    {"matches", TEST_MATCHES},
    {"not matches", TEST_MATCHES, true},
    {"is missing", TEST_MISSING},
    {"is not missing", TEST_MISSING, true},
};

/* Whole numbers of nine to eleven digits are also times, in seconds since 1970. */
static const int64_t earliest_second = 100000000;
static const int64_t latest_second = 99999999999;

static const char *skip_spaces(const char *at) {
    return at + strspn(at, " \t");
}

/* Where the quote that opens `text` closes, or NULL if it does not start with a closed quote. */
static const char *closing_quote(const char *text) {
    return *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
}

/* The operator at this place, which is not the start of the text. Words need space around them. */
static const operator_name *operator_at(const char *at) {
    for (int each = 0; each < COUNT_OF(operators); each++) {
        const char *spelling = operators[each].spelling;
        size_t length = strlen(spelling);
        if (!text_starts_with(at, spelling))
            continue;
        bool apart =
            isblank((unsigned char)at[-1]) && (!at[length] || isblank((unsigned char)at[length]));
        if (apart || !isalpha((unsigned char)*spelling))
            return &operators[each];
    }
    return NULL;
}

/* Reads the column's name and the operator, and gives what follows them. */
static status parse_subject(arena *memory, const char *text, condition *self, const char **rest) {
    const char *quote = closing_quote(text);
    const char *at = quote ? skip_spaces(quote + 1) : text + (*text != '\0');
    while (!quote && *at && !operator_at(at))
        at++;
    const operator_name *found = *at ? operator_at(at) : NULL;
    if (!found)
        return refuse(
            "expected a column, then one of = != < <= > >= in, starts_with, ends_with, "
            "contains, matches, is missing; inside [ ], quote a condition that has commas");
    self->column = text_from(memory, quote ? (span){text + 1, (size_t)(quote - text - 1)}
                                           : span_trimmed((span){text, (size_t)(at - text)}));
    self->kind = found->kind;
    self->negated = found->negated;
    *rest = skip_spaces(at + strlen(found->spelling));
    return OK;
}

/* Whether a value is really the rest of `x = 1 and y = 2`, which would silently match nothing. */
static bool joins_conditions(span value) {
    SCRATCH(scratch);
    const char *text = text_from(scratch, value);
    const char *const *joints = NAMES(" and ", " or ", " && ", " || ");
    for (; *joints; joints++)
        for (const char *at = strcasestr(text, *joints); at && *at; at++)
            if (operator_at(at + 1))
                return true;
    return false;
}

/* Reads one value, up to any of `stops`, and leaves `*at` there. */
static status parse_literal(const char **at, const char *stops, literal *value) {
    const char *start = skip_spaces(*at);
    const char *quote = closing_quote(start);
    *value = (literal){.quoted = quote != NULL};
    *at = quote ? skip_spaces(quote + 1) : start + strcspn(start, stops);
    if (**at && !strchr(stops, **at))
        return refuse("unexpected '%s' after the closing quote", *at);
    value->text = quote ? (span){start + 1, (size_t)(quote - start - 1)}
                        : span_trimmed((span){start, (size_t)(*at - start)});
    if (!quote && value->text.length == 0)
        return refuse("a value is missing");
    if (!quote && joins_conditions(value->text))
        return refuse("give each test as a condition of its own, or quote the value");
    value->is_number = text_to_real(value->text, &value->number);
    value->is_integer = text_to_integer(value->text, &value->integer);
    value->is_time = date_parse(value->text, ORDER_AUTO, &value->time);
    if (!value->is_time && value->is_integer && value->integer >= earliest_second &&
        value->integer <= latest_second) {
        value->is_time = true;
        value->time = value->integer * MICROSECONDS_PER_SECOND;
    }
    return OK;
}

static status parse_values(arena *memory, const char *at, condition *self) {
    if (self->kind == TEST_MISSING)
        return *at ? refuse("unexpected '%s' at the end", at) : OK;
    if (self->kind == TEST_IN && (*at == '[' || *at == '('))
        return refuse("list the values without brackets, as in `x in a, b`");
    if (self->kind == TEST_EQUAL && (*at == '<' || *at == '>' || *at == '='))
        return refuse("the comparisons are = != < <= > >=; quote a value that starts with '%c'",
                      *at);
    do {
        literal value;
        TRY(parse_literal(&at, self->kind == TEST_IN ? "," : "", &value));
        PUSH(memory, self->values, self->count) = value;
    } while (*at++);
    return OK;
}

static void release_pattern(void *pattern) {
    regfree(pattern);
}

status pattern_compile(arena *memory, const char *source, int flags, regex_t **pattern) {
    *pattern = NEW(memory, regex_t, 1);
    if (strstr(source, "\\d"))
        return refuse("POSIX expressions have no \\d; write [0-9]");
    int fault = regcomp(*pattern, source, REG_EXTENDED | flags);
    if (fault) {
        char reason[100];
        regerror(fault, *pattern, reason, sizeof reason);
        return refuse("not a regular expression: %s", reason);
    }
    arena_defer(memory, release_pattern, *pattern);
    return OK;
}

static status parse(arena *memory, const char *text, bool plain, condition *self) {
    const char *rest;
    TRY(parse_subject(memory, skip_spaces(text), self, &rest));
    TRY(parse_values(memory, rest, self));
    if (self->kind == TEST_MISSING)
        return OK;
    const literal *value = &self->values[0];
    if (condition_orders(self) && !value->is_number && !value->is_time)
        return refuse("'%.*s' is neither a number nor a date such as 2024-01-31",
                      SHOW(value->text));
    if (self->kind == TEST_MATCHES && plain)
        return refuse("`matches` is not offered here; use contains, starts_with, ends_with or in");
    if (self->kind != TEST_MATCHES)
        return OK;
    return pattern_compile(memory, text_from(memory, value->text), REG_NOSUB, &self->pattern);
}

static status read_condition(arena *memory, const char *text, bool plain, condition *parsed) {
    *parsed = (condition){.text = text};
    TRY_AT(parse(memory, text, plain, parsed), "condition '%s'", text);
    return OK;
}

status condition_parse(arena *memory, const char *text, condition *parsed) {
    return read_condition(memory, text, false, parsed);
}

status condition_parse_plain(arena *memory, const char *text, condition *parsed) {
    return read_condition(memory, text, true, parsed);
}
