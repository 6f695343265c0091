/* What a stage sets aside for the run's report, at almost no cost, as its rows go by.
 *
 * Of ranked rows and of graphs: the first rows of the first few users, in the last round. Of rows
 * with the text columns `item` and `name`: those two columns, as a saved stream, unless an input
 * had them too. */
#pragma once

#include "pipes/filter.h"

typedef struct glimpse glimpse;

/* Names are saved to each of `addresses`. */
glimpse *glimpse_new(arena *memory, text_list addresses);
void glimpse_input(glimpse *self, const table *rows);
status glimpse_output(glimpse *self, const port *output, const round_label *round,
                      const table *rows);
/* Ends the stream of names. Adds "sample" and "has_names", where they apply, to `totals`. */
status glimpse_finish(glimpse *self, json_t *totals);
