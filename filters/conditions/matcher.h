/* Applies a condition to a stream of batches. Each distinct text is tested once. */
#pragma once

#include "filters/conditions/condition.h"
#include "pipes/table.h"

/* Start it as `{.memory = ...}`, and parse a condition into `rule`. */
typedef struct {
    arena *memory;
    condition rule;

    uint64_t serial;   /* of the dictionary that the verdicts belong to */
    uint8_t *verdicts; /* per word */
} matcher;

/* Tests the rows that are still open, and closes those for which the condition comes out as
 * `decisive`; adds their number to `closed`. A missing value meets only `is missing`.
 * Refuses a value that cannot be compared. open: [rows->rows], 1 or 0 */
status matcher_close(matcher *self, const table *rows, bool decisive, uint8_t *open,
                     int64_t *closed);

/* Tests one text that is not missing, by any condition but `is missing`. Safe from any thread. */
status matcher_test(const condition *rule, span word, bool is_id, bool *met);
