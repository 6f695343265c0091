/* The names and attributes of a model's items, saved inside it for whoever shows its answers. */
#pragma once

#include "pipes/parts.h"
#include "pipes/table.h"

/* The model `tree` with `items`, any table with a column `item`, in place of the catalog that it
 * had. Nothing of `tree` is copied. Coordinates that are not possible are counted and dropped. */
status catalog_attach(arena *memory, const parts *tree, table *items, parts **joined);
/* Row r describes the model's item r. There is no column `item`; names, if any, are the text
 * column `name`. Any value may be missing. Gives NULL for a model without a catalog. */
status catalog_load(arena *memory, const parts *tree, table **items);

/* The same for the items of a cross-domain model's source, of which there are `count`. */
status catalog_attach_source(arena *memory, const parts *tree, table *items, parts **joined);
status catalog_load_source(arena *memory, const parts *tree, int32_t count, table **items);
