/* From a JSON object to a row of the columns that a model reads. */
#pragma once

#include "filters/serve/fields.h"
#include "pipes/table.h"

/* Puts the members of `given`, which may be NULL, in one row of `rows`. Each must be a column of
 * `known`, and of its type. A column that `rows` lacks is added, missing in the other rows. */
status cells_read(const table *known, json_t *given, table *rows, int64_t row);
