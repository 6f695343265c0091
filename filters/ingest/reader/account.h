/* Tells the user how files were read, and what was left out. */
#pragma once

#include "filters/ingest/reader/recipe.h"
#include "filters/ingest/reader/records.h"

/* Which columns the file gave, and its separator, decimal mark and kind of times. `told`
 * gathers what was said of the columns, so that many like files do not repeat it. */
void account_for_file(const recipe *how, dictionary *told);
void account_for_rows(const row_tally *tally, const reader_settings *with);
