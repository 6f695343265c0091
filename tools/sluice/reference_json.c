/* The filter reference for programs. */

#include "pipes/sharing.h"
#include "tools/sluice/reference.h"

#include <math.h>

json_t *option_default_json(arena *memory, const option *self) {
    json_t *typed = NULL;
    return option_default(self) && option_check(memory, self, NULL, &typed) == OK ? typed : NULL;
}

json_t *names_to_json(const char *const *names) {
    json_t *list = names ? json_array() : NULL;
    for (; names && *names; names++)
        json_array_append_new(list, json_string(*names));
    return list;
}

static json_t *bound_to_json(const option *self, double bound) {
    if (!option_takes_numbers(self) || isinf(bound))
        return NULL;
    bool whole = bound == floor(bound) && fabs(bound) <= 0x1p53;
    return whole ? json_integer((json_int_t)bound) : json_real(bound);
}

json_t *option_min_json(const option *self) {
    return bound_to_json(self, self->min);
}

json_t *option_max_json(const option *self) {
    return self->max != 0 ? bound_to_json(self, self->max) : NULL;
}

static json_t *ports_to_json(const port *ports) {
    json_t *list = json_array();
    for (; ports && ports->name; ports++)
        json_array_append_new(list, json_pack("{s:s, s:s, s:s*, s:b}", "name", ports->name, "type",
                                              ports->type, "help", ports->help, "optional",
                                              ports->optional));
    return list;
}

static json_t *option_to_json(arena *memory, const option *self) {
    json_t *entry =
        json_pack("{s:s, s:s, s:s*, s:b}", "name", self->name, "kind",
                  option_kind_names[self->kind], "help", self->help, "required", self->required);
    /* Jansson sets no key for a NULL value. */
    json_object_set(entry, "default", option_default_json(memory, self));
    json_object_set_new(entry, self->above ? "above" : "min", option_min_json(self));
    json_object_set_new(entry, "max", option_max_json(self));
    json_object_set_new(entry, "choices", names_to_json(self->choices));
    return entry;
}

json_t *reference_to_json(arena *memory, const filter *const *filters) {
    json_t *list = json_keep(memory, json_array());
    for (; *filters; filters++) {
        const filter *each = *filters;
        json_t *options = json_array();
        for (const option *entry = each->options; entry && entry->name; entry++)
            json_array_append_new(options, option_to_json(memory, entry));
        json_t *described = json_pack("{s:s, s:s, s:s*}", "name", each->name, "summary",
                                      each->summary, "details", each->details);
        json_object_set_new(
            described, "shared_by",
            filter_shares(each) == SHARE_NOTHING ? json_null() : json_string(each->sharing->unit));
        json_object_set_new(described, "inputs", ports_to_json(each->inputs));
        json_object_set_new(described, "outputs", ports_to_json(each->outputs));
        json_object_set_new(described, "options", options);
        json_array_append_new(list, described);
    }
    return list;
}
