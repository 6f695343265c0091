#include "filters/serve/fields.h"

#include "filters/math/dates.h"
#include "filters/serve/limits.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

/* The end of the year 9999. A count of milliseconds lies beyond it. */
static const int64_t last_second = 253402300799;

static status find(const field *fields, span name, const char *kind, const field **found) {
    for (*found = fields; *found && (*found)->name; ++*found)
        if (span_equal(name, span_of((*found)->name)))
            return OK;
    SCRATCH(scratch);
    text_list known = {0};
    for (; fields && fields->name; fields++)
        PUSH(scratch, known.values, known.count) = fields->name;
    PUSH(scratch, known.values, known.count) = NULL;
    return refuse("unknown %s '%.*s'; this takes %s", kind, SHOW(name),
                  known.count > 1 ? text_join(scratch, known.values, ", ") : "none");
}

static status check_size(size_t size, int64_t least, int64_t most, const char *unit) {
    if ((int64_t)size < least)
        return least == 1 ? refuse("must not be empty")
                          : refuse("needs at least %" PRId64 " %s", least, unit);
    if (most > 0 && (int64_t)size > most)
        return refuse("has %zu %s, and the limit is %" PRId64, size, unit, most);
    return OK;
}

size_t text_characters(span text) {
    size_t count = 0;
    for (size_t at = 0; at < text.length; at++)
        count += (text.start[at] & 0xC0) != 0x80;
    return count;
}

status given_as_text(const json_t *value, int64_t least, int64_t most) {
    if (!json_is_string(value))
        return refuse("expected text%s", json_is_number(value) ? "; put it in quotes" : "");
    return check_size(text_characters(json_span(value)), least, most, "characters");
}

/* Some encoders write 10 as 10.0. */
static bool whole_within(const json_t *value, int64_t least, int64_t most, int64_t *whole) {
    double real = json_number_value(value);
    if (!json_is_number(value) || real != floor(real) || (json_is_real(value) && fabs(real) > 1e18))
        return false;
    *whole = json_is_integer(value) ? json_integer_value(value) : (int64_t)real;
    return *whole >= least && *whole <= most;
}

status given_time(const json_t *value, int64_t *time) {
    if (json_is_string(value) && date_parse(json_span(value), ORDER_AUTO, time))
        return OK;
    if (!whole_within(value, 0, last_second, time))
        return refuse("expected a time such as 2024-01-31T15:04:05Z, or whole seconds since 1970");
    *time *= MICROSECONDS_PER_SECOND;
    return OK;
}

status given_within(const json_t *value, int64_t least, int64_t most) {
    double real = json_is_number(value) ? json_number_value(value) : NAN;
    if (most == 0)
        return fabs(real) <= FLT_MAX ? OK : refuse("expected a number between -3.4e38 and 3.4e38");
    return real >= (double)least && real <= (double)most
               ? OK
               : refuse("expected a number from %" PRId64 " to %" PRId64, least, most);
}

static status check_object(const field *members, json_t *value) {
    if (!json_is_object(value))
        return refuse("expected an object");
    return members ? fields_check(members, value) : OK;
}

static status check_list(const field *self, json_t *list) {
    if (!json_is_array(list))
        return refuse("%s: expected a list", self->name);
    TRY_AT(check_size(json_array_size(list), self->least, self->most, "entries"), "%s", self->name);
    for (size_t at = 0; self->kind != FIELD_LIST && at < json_array_size(list); at++) {
        json_t *entry = json_array_get(list, at);
        TRY_AT(self->kind == FIELD_TEXTS ? given_as_text(entry, 0, LONGEST_ID)
                                         : check_object(self->members, entry),
               "%s[%zu]", self->name, at);
    }
    return OK;
}

static status check_single(const field *self, json_t *object, json_t *value) {
    int64_t whole;
    switch (self->kind) {
    case FIELD_TEXT:
        return given_as_text(value, self->least, self->most);
    case FIELD_NUMBER:
        return given_within(value, self->least, self->most);
    case FIELD_FLAG:
        return json_is_boolean(value) ? OK : refuse("expected true or false");
    case FIELD_INTEGER:
        if (!whole_within(value, self->least, self->most, &whole))
            return refuse("expected a whole number from %" PRId64 " to %" PRId64, self->least,
                          self->most);
        break;
    case FIELD_TIME:
        TRY(given_time(value, &whole));
        break;
    default:
        return check_object(self->members, value);
    }
    if (json_integer_set(value, whole) != 0)
        json_object_set_new_nocheck(object, self->name, json_integer(whole));
    return OK;
}

status fields_check(const field *fields, json_t *object) {
    const field *each;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        TRY(find(fields, span_of(json_object_iter_key(at)), "field", &each));
    size_t unmet = json_object_size(object);
    for (each = fields; each && each->name; each++) {
        json_t *value = unmet > 0 ? json_object_get(object, each->name) : NULL;
        unmet -= value != NULL;
        if (each->required && (!value || json_is_null(value)))
            return refuse("%s is required", each->name);
        if (json_is_null(value))
            json_object_del(object, each->name);
        else if (value && (each->kind == FIELD_TEXTS || each->kind == FIELD_OBJECTS ||
                           each->kind == FIELD_LIST))
            TRY(check_list(each, value));
        else if (value)
            TRY_AT(check_single(each, object, value), "%s", each->name);
    }
    return OK;
}

/* Text that is not of the field's type stays text, for fields_check to refuse. */
static json_t *typed(field_kind kind, span text) {
    int64_t whole;
    double real;
    if ((kind == FIELD_INTEGER || kind == FIELD_TIME) && text_to_integer(text, &whole))
        return json_integer(whole);
    if (kind == FIELD_NUMBER && text_to_real(text, &real))
        return json_real(real);
    if (kind == FIELD_FLAG && span_equal(text, span_of("true")))
        return json_true();
    if (kind == FIELD_FLAG && span_equal(text, span_of("false")))
        return json_false();
    return json_stringn_nocheck(text.start, text.length);
}

status fields_add_parameter(const field *fields, span name, span text, json_t *object) {
    const field *found;
    TRY(find(fields, name, "parameter", &found));
    json_t *earlier = json_object_get(object, found->name);
    if (earlier && found->kind != FIELD_TEXTS)
        return refuse("%s is given twice", found->name);
    json_t *value = typed(found->kind, text);
    if (earlier)
        json_array_append_new(earlier, value);
    else
        json_object_set_new_nocheck(object, found->name,
                                    found->kind == FIELD_TEXTS ? json_pack("[o]", value) : value);
    return OK;
}

/* The parser's own bound is far deeper. */
static bool nests_too_deep(span body) {
    int depth = 0;
    bool quoted = false;
    for (size_t at = 0; at < body.length && depth <= DEEPEST_NESTING; at++) {
        char byte = body.start[at];
        at += quoted && byte == '\\';
        quoted ^= byte == '"';
        if (!quoted)
            depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
    }
    return depth > DEEPEST_NESTING;
}

status fields_parse(arena *memory, span body, json_t **object) {
    if (body.length == 0)
        return refuse("the body is empty; send a JSON object");
    if (nests_too_deep(body))
        return refuse("the body nests more than %d deep", DEEPEST_NESTING);
    json_error_t fault;
    size_t flags = JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY;
    *object = json_keep(memory, json_loadb(body.start, body.length, flags, &fault));
    if (!*object)
        return refuse("the body is not JSON: line %d, column %d: %s", fault.line, fault.column,
                      fault.text);
    return json_is_object(*object) ? OK : refuse("the body must be a JSON object");
}
