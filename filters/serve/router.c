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

/* Takes the first `name=value` off a query, still escaped. Gives false after the last. */
static bool next_pair(const char **rest, span *name, span *value) {
    *rest += strspn(*rest, "&");
    *name = (span){*rest, strcspn(*rest, "=&")};
    const char *after = *rest + name->length;
    after += *after == '=';
    *value = (span){after, strcspn(after, "&")};
    *rest = after + value->length;
    return *rest > name->start;
}

/* Takes the id from the query if the path has `-` in its place. */
static status read_parameter(request *asked, int position, span name, span value) {
    span key;
    span given;
    bool moved = span_equal(value, span_of("-"));
    for (const char *rest = asked->query; moved && next_pair(&rest, &key, &given);) {
        if (span_equal(key, name)) {
            asked->moved[position] = key.start;
            value = given;
            break;
        }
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

static status add_parameter(request *asked, span name, span value) {
    for (int at = 0; at < MOST_PATH_PARAMETERS; at++)
        if (asked->moved[at] == name.start)
            return OK;
    TRY(unescape(asked->memory, &name));
    TRY(unescape(asked->memory, &value));
    if (route_takes_body(asked->route))
        return refuse("unknown parameter '%.*s'; give this call's fields in its body", SHOW(name));
    if (!asked->fields)
        asked->fields = json_keep(asked->memory, json_object());
    return fields_add_parameter(asked->route->fields, name, value, asked->fields);
}

status router_read_fields(request *asked, span body) {
    span name;
    span value;
    for (const char *rest = asked->query; next_pair(&rest, &name, &value);)
        TRY(add_parameter(asked, name, value));
    if (route_takes_body(asked->route))
        TRY(fields_parse(asked->memory, body, &asked->fields));
    else if (body.length > 0 && !span_equal(body, span_of("{}")))
        return refuse("this call takes no body");
    return fields_check(asked->route->fields, asked->fields);
}
