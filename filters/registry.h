/* Every built-in filter. */
#pragma once

#include "pipes/filter.h"

/* Ends in NULL. */
const filter *const *filter_list(void);
/* Refuses an unknown name, with a suggestion. */
status filter_find(const char *name, const filter **found);
