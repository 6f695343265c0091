#include "pipes/schema.h"

#include "pipes/embed.h"

EMBED(streams_json, "schemas/streams.json");

json_t *schema_all(void) {
    static json_t *all;
    if (!all)
        all = json_loads(streams_json, JSON_REJECT_DUPLICATES, NULL);
    return all;
}

static json_t *field_of(const char *type, const char *field) {
    return json_object_get(json_object_get(schema_all(), type), field);
}

status schema_require(const char *type) {
    if (json_object_get(schema_all(), type))
        return OK;
    SCRATCH(scratch);
    const char **names = NEW(scratch, const char *, json_object_size(schema_all()) + 1);
    int count = 0;
    const char *name;
    json_t *value;
    json_object_foreach(schema_all(), name, value) {
        names[count++] = name;
    }
    return refuse_unknown("stream type", type, names);
}

bool schema_is_parts(const char *type) {
    return json_is_true(field_of(type, "parts"));
}

bool schema_feeds(const char *given, const char *wanted) {
    if (schema_is_parts(given) || schema_is_parts(wanted))
        return same(given, wanted);
    json_t *promised = field_of(given, "columns");
    const char *name;
    json_t *type;
    json_object_foreach(field_of(wanted, "columns"), name, type) {
        if (json_object_size(promised) && !json_equal(json_object_get(promised, name), type))
            return false;
    }
    return true;
}

static status check_columns(json_t *columns, bool required, const table *rows) {
    const char *name;
    json_t *type;
    json_object_foreach(columns, name, type) {
        column *found = table_find(rows, name);
        if (required)
            TRY(table_require(rows, name, &found));
        if (found && !same(column_type_names[found->type], json_string_value(type)))
            return refuse("column '%s' is of type %s, not %s", name, column_type_names[found->type],
                          json_string_value(type));
    }
    return OK;
}

status schema_check(const char *type, const table *rows) {
    TRY_AT(check_columns(field_of(type, "columns"), true, rows), "expected %s", type);
    TRY_AT(check_columns(field_of(type, "optional"), false, rows), "expected %s", type);
    return OK;
}
