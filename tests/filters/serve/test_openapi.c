/* schemas/openapi.json says what the tables of routes say: calls, access, fields and bounds. */
#include "filters/serve/router.h"
#include "filters/serve/routes.h"

#include <criterion/criterion.h>
#include <ctype.h>

static json_t *document;

static json_t *resolved(json_t *value) {
    const char *path = json_string_value(json_object_get(value, "$ref"));
    if (!path)
        return value;
    for (value = document; (path = strchr(path, '/'));) {
        path++;
        value = json_object_getn(value, path, strcspn(path, "/"));
    }
    cr_assert_not_null(value);
    return value;
}

static json_t *under(json_t *value, const char *const *names) {
    for (; *names; names++)
        value = resolved(json_object_get(value, *names));
    return value;
}

#define UNDER(value, ...) under(value, NAMES(__VA_ARGS__))

static bool holds(json_t *one_or_list, const char *text) {
    for (size_t at = 0; at < json_array_size(one_or_list); at++)
        if (holds(json_array_get(one_or_list, at), text))
            return true;
    return json_is_string(one_or_list) && same(json_string_value(one_or_list), text);
}

static void expect_object(const field *fields, json_t *schema);

static void expect_field(const field *self, json_t *schema) {
    static const char *const words[][3] = {
        [FIELD_TEXT] = {"string", "minLength", "maxLength"},
        [FIELD_INTEGER] = {"integer", "minimum", "maximum"},
        [FIELD_NUMBER] = {"number", "minimum", "maximum"},
        [FIELD_FLAG] = {"boolean"},
        [FIELD_TIME] = {"string"},
        [FIELD_TEXTS] = {"array", "minItems", "maxItems"},
        [FIELD_OBJECT] = {"object"},
        [FIELD_OBJECTS] = {"array", "minItems", "maxItems"},
        [FIELD_LIST] = {"array", "minItems", "maxItems"},
    };
    const char *const *own = words[self->kind];
    cr_assert(holds(UNDER(schema, "type"), own[0]), "the type of %s", self->name);
    cr_expect_eq(json_integer_value(UNDER(schema, own[1] ? own[1] : "")), self->least, "%s",
                 self->name);
    cr_expect_eq(json_integer_value(UNDER(schema, own[2] ? own[2] : "")), self->most, "%s",
                 self->name);
    if (self->members)
        expect_object(self->members, self->kind == FIELD_OBJECTS ? UNDER(schema, "items") : schema);
}

static void expect_object(const field *fields, json_t *schema) {
    size_t count = 0;
    for (; fields && fields->name; fields++, count++) {
        expect_field(fields, UNDER(schema, "properties", fields->name));
        cr_expect_eq(holds(UNDER(schema, "required"), fields->name), fields->required, "%s",
                     fields->name);
    }
    cr_expect_eq(json_object_size(UNDER(schema, "properties")), count);
}

/* The query's parameters, as the schema of an object. */
static json_t *query_of(arena *memory, json_t *operation) {
    json_t *properties = json_object();
    json_t *parameters = UNDER(operation, "parameters");
    for (size_t at = 0; at < json_array_size(parameters); at++) {
        json_t *each = resolved(json_array_get(parameters, at));
        if (holds(UNDER(each, "in"), "query"))
            json_object_set(properties, json_string_value(UNDER(each, "name")),
                            UNDER(each, "schema"));
    }
    return json_keep(memory, json_pack("{so}", "properties", properties));
}

static void expect_route(const route *self) {
    SCRATCH(memory);
    char *method = text_from(memory, span_of(self->method));
    for (char *at = method; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    json_t *operation = UNDER(document, "paths", self->path, method);
    cr_assert_not_null(operation, "%s %s is not described", self->method, self->path);
    json_t *security = UNDER(operation, "security");
    clearance stated = json_array_size(security) == 2 ? NEEDS_USER : NEEDS_KEY;
    if (!UNDER(json_array_get(security, 0), "key"))
        stated = NEEDS_NOTHING;
    cr_expect_eq(stated, self->needs, "who may call %s %s", self->method, self->path);
    expect_object(self->fields, route_takes_body(self) ? UNDER(operation, "requestBody", "content",
                                                               "application/json", "schema")
                                                       : query_of(memory, operation));
}

Test(openapi, agrees_with_the_routes) {
    SCRATCH(memory);
    reply served = {.memory = memory};
    cr_assert_eq(handle_openapi(NULL, &served), OK);
    document = json_keep(memory, json_loadb(served.bytes, served.length, 0, NULL));
    size_t routes = 0;
    const route *tables[] = {model_routes, event_routes, account_routes};
    for (int at = 0; at < COUNT_OF(tables); at++)
        for (const route *each = tables[at]; each->path; each++, routes++)
            expect_route(each);
    size_t described = 0;
    const char *path;
    json_t *methods;
    json_object_foreach(UNDER(document, "paths"), path, methods) {
        described += json_object_size(methods);
    }
    cr_assert_eq(described, routes);
}
