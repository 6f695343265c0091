/* Turns one chunk into columns. */
#pragma once

#include "filters/ingest/reader/recipe.h"
#include "filters/ingest/reader/records.h"

/* One thread's buffers, for any number of chunks. */
typedef struct {
    const recipe *how;
    records *rows;
    table *columns;
    span *words;
} batch;

/* `pattern` has a column for each field; its dictionaries are shared. */
batch *batch_new(arena *memory, const recipe *how, const table *pattern);
/* Splits the chunk in `rows->text`, and drops the rows that are excluded or lack an id. */
status batch_select(records *rows, const recipe *how);
/* Selects the rows and reads their numbers and times. Threads may do this side by side. */
status batch_parse(batch *self);
/* Codes the text columns. This adds to the dictionaries, so batches must take turns. */
void batch_code(batch *self);
