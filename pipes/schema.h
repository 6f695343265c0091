/* The stream types of schemas/streams.json, which the build embeds. */
#pragma once

#include "pipes/table.h"

#include <jansson.h>

/* The whole file; borrowed. */
json_t *schema_all(void);
/* Refuses an unknown type, with a suggestion. */
status schema_require(const char *type);
/* Whether the type carries a tree of tensors, not rows. */
bool schema_is_parts(const char *type);
/* Whether an output of type `given` can feed an input of type `wanted`. Any rows may feed any
 * input of rows unless both types promise columns and `given` lacks one; the host checks the
 * rest when the rows arrive. */
bool schema_feeds(const char *given, const char *wanted);
/* Refuses rows that lack a column of the type, or hold it as something else. */
status schema_check(const char *type, const table *rows);
