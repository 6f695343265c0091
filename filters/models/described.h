/* Tables that describe users or items, with one row for each. */
#pragma once

#include "pipes/table.h"

typedef struct {
    table *values; /* row r is about id r, and all missing if none came; it has no column of ids */
    bool *present; /* [ids]: whether a row came */
    int32_t lacking; /* ids for which none did */
} described;

/* Puts `rows` in the order of `ids`, by their text column `key`: "user" or "item". Rows about other
 * ids are passed over, and two about one id are refused. `rows` is left as it is. */
status described_align(arena *memory, const table *rows, const char *key, dictionary *ids,
                       described *aligned);

/* Those columns of `rows` that `layout` has too, with the types that they have there. It reports
 * text that is no number, and any category beyond the words of `layout`, as rows of `what`. */
status described_as(arena *memory, const table *rows, const table *layout, const char *what,
                    table **typed);
