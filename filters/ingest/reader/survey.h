/* Settles how a file writes its values: the decimal mark, the order of dates, the unit of times. */
#pragma once

#include "filters/ingest/reader/recipe.h"

/* Reads the first chunk, and on for as long as a value has two meanings. Refuses, naming the
 * option, if the whole file does not tell. What the options state is taken as it is. */
status survey_values(recipe *how);
