/* Tells the user how files were read, and what was left out. */
#pragma once

#include "filters/ingest/reader/recipe.h"
#include "filters/ingest/reader/records.h"

/* Which columns the file gave, and its separator, decimal mark and kind of times. */
void account_for_file(const recipe *how);
void account_for_rows(const row_tally *tally, const reader_settings *with);
