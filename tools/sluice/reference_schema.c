/* The pipeline's JSON Schema: reference_frame.json, with a rule added for each filter.
 *
 * It requires no option, since a base or --set may supply any of them. */

#include "pipes/embed.h"
#include "pipes/sharing.h"
#include "tools/sluice/help.h"
#include "tools/sluice/plan/replicas.h"
#include "tools/sluice/reference.h"

EMBED(reference_frame, "tools/sluice/reference_frame.json");

static json_t *defined(const char *name) {
    return json_pack("{s:s+}", "$ref", "#/definitions/", name);
}

static json_t *either(json_t *first, json_t *second) {
    return json_pack("{s:[o, o]}", "anyOf", first, second);
}

/* An editor reads a bare yes as a flag and a bare 2 as a number, so those forms are listed too. */
static json_t *choices_schema(const char *const *choices) {
    json_t *values = names_to_json(choices);
    for (; *choices; choices++) {
        int64_t whole = 0;
        int word = text_position(NAMES("false", "true", "no", "yes", "off", "on"), *choices);
        if (word >= 0)
            json_array_append_new(values, json_boolean(word % 2));
        else if (text_to_integer(span_of(*choices), &whole))
            json_array_append_new(values, json_integer(whole));
    }
    return json_pack("{s:o}", "enum", values);
}

static json_t *scalar_schema(const option *self) {
    if (self->choices)
        return choices_schema(self->choices);
    if (!option_takes_numbers(self))
        return defined(self->kind == KIND_FLAG ? "flag" : "text");
    json_t *number =
        json_pack("{s:s, s:o*, s:o*}", "type", self->kind == KIND_REAL ? "number" : "integer",
                  self->above ? "exclusiveMinimum" : "minimum", option_min_json(self), "maximum",
                  option_max_json(self));
    return either(number, defined("numeral"));
}

static json_t *option_schema(arena *memory, const option *self) {
    json_t *value = either(scalar_schema(self), defined("deferred"));
    if (self->kind == KIND_MAP)
        value = either(json_pack("{s:s, s:o}", "type", "object", "additionalProperties", value),
                       defined("deferred"));
    else if (option_takes_list(self))
        value = either(json_pack("{s:s, s:O}", "type", "array", "items", value), value);
    json_object_set_new(value, "description", json_string(option_meaning(memory, self)));
    json_object_set(value, "default", option_default_json(memory, self));
    return value;
}

/* Takes over `properties`. */
static json_t *closed_object(json_t *properties) {
    return json_pack("{s:s, s:o, s:b}", "type", "object", "properties", properties,
                     "additionalProperties", false);
}

static json_t *from_schema(const port *inputs) {
    json_t *ports = json_object();
    for (; inputs->name; inputs++) {
        json_t *sources = defined("sources");
        json_object_set_new(sources, "description",
                            json_string(inputs->help ? inputs->help : inputs->type));
        json_object_set_new(ports, inputs->name, sources);
    }
    return either(defined("sources"), closed_object(ports));
}

static json_t *filter_rule(arena *memory, const filter *self) {
    json_t *keys = json_pack("{s:{s:s}, s:{s:s}}", "filter", "description", self->summary, "when",
                             "description", "the stage is left out if this is empty or false");
    option replicas = replicas_option;
    replicas.max = filter_shares(self) == SHARE_NOTHING ? 1 : replicas.max;
    json_object_set_new(keys, replicas.name, option_schema(memory, &replicas));
    if (self->inputs)
        json_object_set_new(keys, "from", from_schema(self->inputs));
    for (const option *each = self->options; each && each->name; each++)
        json_object_set_new(keys, each->name, option_schema(memory, each));
    json_t *applies = json_pack("{s:s, s:[s], s:{s:{s:s}}}", "type", "object", "required", "filter",
                                "properties", "filter", "const", self->name);
    return json_pack("{s:o, s:o}", "if", applies, "then", closed_object(keys));
}

json_t *reference_to_schema(arena *memory, const filter *const *filters) {
    json_t *schema = json_keep(memory, json_loads(reference_frame, 0, NULL));
    json_t *any_stage = json_object_get(json_object_get(schema, "definitions"), "stage");
    json_t *names = json_array();
    for (; *filters; filters++) {
        json_array_append_new(names, json_string((*filters)->name));
        json_array_append_new(json_object_get(any_stage, "allOf"), filter_rule(memory, *filters));
    }
    json_object_update_new(
        json_object_get(json_object_get(any_stage, "properties"), "filter"),
        either(json_pack("{s:o}", "enum", names), either(defined("program"), defined("deferred"))));
    return schema;
}
