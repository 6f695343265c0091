/* The filter reference, made from descriptors. Each list of filters ends in NULL. */
#pragma once

#include "pipes/filter.h"

/* The part of the filter's name before the dot, such as "train". */
static inline span filter_family(const filter *self) {
    return (span){self->name, strcspn(self->name, ".")};
}

/* Whether filters[position] is the first of its family in a list grouped by family. */
static inline bool starts_family(const filter *const *filters, int position) {
    return position == 0 ||
           !span_equal(filter_family(filters[position]), filter_family(filters[position - 1]));
}

/* Prints the page docs/filters.md. */
void reference_print_markdown(arena *memory, const filter *const *filters);
/* A list with each filter's ports and options. The arena owns it. */
json_t *reference_to_json(arena *memory, const filter *const *filters);
/* schemas/pipeline.json, the JSON Schema with which editors complete and check a pipeline. */
json_t *reference_to_schema(arena *memory, const filter *const *filters);

/* The default with its proper JSON type, or NULL. The arena owns it. */
json_t *option_default_json(arena *memory, const option *self);
/* A new reference to a list of the names, or NULL for NULL. */
json_t *names_to_json(const char *const *names);
/* A new reference to one of the option's bounds, whole where it can be; NULL if it has none. */
json_t *option_min_json(const option *self);
json_t *option_max_json(const option *self);
