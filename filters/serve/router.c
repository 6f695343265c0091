#include "filters/serve/router.h"

#include "filters/serve/limits.h"
#include "filters/serve/mhd.h"

#include <ctype.h>
#include <stdlib.h>

const char *request_header(const request *self, const char *name) {
    return mhd.MHD_lookup_connection_value(self->connection, MHD_HEADER_KIND, name);
}

static status require_utf8(span text) {
    return span_is_utf8(text) ? OK : refuse("the URL holds text that is not UTF-8");
}

/* `text` has a terminator somewhere after it. */
static status unescape(arena *memory, span *text) {
    if (!memchr(text->start, '%', text->length))
        return require_utf8(*text);
    char *plain = NEW(memory, char, text->length + 1);
    size_t length = 0;
    for (const char *at = text->start; at < text->start + text->length; at++) {
        plain[length++] = *at;
        if (*at != '%')
            continue;
        if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
            return refuse("the URL holds a stray percent sign; write it as %%25");
        plain[length - 1] = (char)strtol((char[]){at[1], at[2], 0}, NULL, 16);
        at += 2;
    }
    *text = (span){plain, length};
    return require_utf8(*text);
}

/* values: [MOST_PATH_PARAMETERS] */
static bool matches(const char *pattern, const char *path, span *values) {
    while (*pattern) {
        if (*pattern == '{') {
            *values = (span){path, strcspn(path, "/")};
            if (values->length == 0)
                return false;
            path += values++->length;
            pattern = strchr(pattern, '}') + 1;
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return *path == '\0';
}

/* Takes the id from the query if the path has `-` in its place. */
static status read_parameter(request *asked, int position, span name, span value) {
    if (span_equal(value, span_of("-"))) {
        const char *key = text_from(asked->memory, name);
        const char *given =
            mhd.MHD_lookup_connection_value(asked->connection, MHD_GET_ARGUMENT_KIND, key);
        asked->moved[position] = given ? key : NULL;
        value = given ? span_of(given) : value;
    }
    TRY(unescape(asked->memory, &value));
    if (text_characters(value) > LONGEST_ID)
        return refuse("an id may have at most %d characters", LONGEST_ID);
    asked->parameters[position] = value;
    return OK;
}

static status read_parameters(request *asked, const span *values) {
    const char *name = asked->route->path;
    for (int position = 0; (name = strchr(name, '{')); position++) {
        name++;
        TRY(read_parameter(asked, position, (span){name, strcspn(name, "}")}, values[position]));
    }
    return OK;
}

status router_find(const route *routes, const char *path, request *asked, reply *out) {
    const char *method = same(asked->method, "HEAD") ? "GET" : asked->method;
    const char *allowed = NULL;
    for (const route *each = routes; each->path; each++) {
        span values[MOST_PATH_PARAMETERS] = {0};
        if (!matches(each->path, path, values))
            continue;
        if (same(each->method, method)) {
            asked->route = each;
            return read_parameters(asked, values);
        }
        const char *more = same(each->method, "GET") ? "GET, HEAD" : each->method;
        allowed = allowed ? text_format(asked->memory, "%s, %s", allowed, more) : more;
    }
    if (!allowed)
        return reply_refuse(out, 404, "no such path; /v1/openapi.json lists them all");
    reply_header(out, "Allow", allowed);
    return reply_refuse(out, 405, "this path takes %s", allowed);
}

bool route_takes_body(const route *self) {
    return self->fields && (same(self->method, "POST") || same(self->method, "PUT"));
}

typedef struct {
    request *asked;
    const char *moved[MOST_PATH_PARAMETERS]; /* those not met yet */
    status outcome;
} query_reader;

static status add_parameter(query_reader *self, span name, span value) {
    request *asked = self->asked;
    if (name.length + value.length == 0)
        return OK;
    for (int at = 0; at < MOST_PATH_PARAMETERS; at++) {
        if (self->moved[at] && span_equal(name, span_of(self->moved[at]))) {
            self->moved[at] = NULL;
            return OK;
        }
    }
    TRY(unescape(asked->memory, &name));
    TRY(unescape(asked->memory, &value));
    if (route_takes_body(asked->route))
        return refuse("unknown parameter '%.*s'; give this call's fields in its body", SHOW(name));
    if (!asked->fields)
        asked->fields = json_keep(asked->memory, json_object());
    return fields_add_parameter(asked->route->fields, name, value, asked->fields);
}

static enum MHD_Result visit_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                       size_t name_length, const char *value, size_t value_length) {
    (void)kind;
    query_reader *self = context;
    self->outcome =
        add_parameter(self, (span){name, name_length}, (span){value ? value : "", value_length});
    return self->outcome == OK ? MHD_YES : MHD_NO;
}

status router_read_fields(request *asked, span body) {
    query_reader reader = {.asked = asked};
    memcpy((void *)reader.moved, (const void *)asked->moved, sizeof reader.moved);
    mhd.MHD_get_connection_values_n(asked->connection, MHD_GET_ARGUMENT_KIND, visit_parameter,
                                    &reader);
    TRY(reader.outcome);
    if (route_takes_body(asked->route))
        TRY(fields_parse(asked->memory, body, &asked->fields));
    else if (body.length > 0 && !span_equal(body, span_of("{}")))
        return refuse("this call takes no body");
    return fields_check(asked->route->fields, asked->fields);
}
