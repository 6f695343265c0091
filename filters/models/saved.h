/* Parts that many models save. What is read may come from any file, so each getter checks it. */
#pragma once

#include "pipes/parts.h"

/* Both refuse a number outside least .. most. */
status saved_number(const parts *tree, const char *name, double least, double most, double *value);
status saved_integer(const parts *tree, const char *name, int32_t least, int32_t most,
                     int32_t *value);
/* The position of a text among `choices`, which end in NULL. Refuses any other. */
status saved_choice(const parts *tree, const char *name, const char *const *choices, int *position);

/* Floats of which some are missing. A part may not hold NaN, so the lowest float stands for it.
 * Both copy the values. */
void gaps_put(parts *tree, const char *name, shape lengths, const float *values);
status gaps_get(arena *memory, const parts *tree, const char *name, shape lengths,
                const float **found);
