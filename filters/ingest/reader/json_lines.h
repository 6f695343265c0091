/* JSON Lines: one object a line, whose keys are the columns. */
#pragma once

#include "filters/ingest/reader/records.h"

#include <jansson.h>

/* A line that starts with no blank. The arena owns the object. */
status json_line_parse(arena *memory, span line, json_t **object);
/* Whether the sample opens as JSON does. */
bool json_lines_begin(const chunk *sample);
/* The columns are the keys that the sample uses, in the order met. */
status json_lines_describe(arena *memory, const chunk *sample, layout *found);
/* Gives each value as the text that a table would hold; null is an empty cell. */
status json_lines_split(records *self, const layout *form);
