/* Reads a file on several threads, and hands its batches on in the file's order. */
#pragma once

#include "filters/ingest/reader/recipe.h"
#include "filters/ingest/reader/records.h"
#include "pipes/filter.h"

/* Emits on the output `rows`, with the columns and dictionaries of `pattern`. Adds to `tally` and
 * `emitted`. Of several faults, the first in the file is the one reported. */
status relay_rows(stage *host, const recipe *how, const table *pattern, row_tally *tally,
                  int64_t *emitted);
