/* Tables that say something about each user or each item, as a model reads them. */
#pragma once

#include "pipes/filter.h"

/* Reads an input of the type `users` or `items`, named likewise. Row r of the result describes
 * id r, with missing values if the input lacks it; the column of ids is gone. Refuses an id with
 * two rows. Gives NULL if nothing feeds the input. */
status attribute_port_read(stage *self, const char *input, dictionary *ids, const table **aligned);
