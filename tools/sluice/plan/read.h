/* Reads YAML into nodes. Scalars stay text: only an option knows whether 007 is a number. */
#pragma once

#include "tools/sluice/plan/node.h"

/* `from.place` names the text; each node's place adds its line and column. */
status node_read(arena *memory, span text, origin from, node **result);

/* Replaces a --set value of the form [a, b] or {a: b} with that list or map, if that is the
 * wanted kind. Leaves any other value. */
status node_read_as(arena *memory, node_kind wanted, node **value);
