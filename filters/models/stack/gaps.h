/* Stores floats of which some are missing. A saved part may not hold NaN, so the lowest float
 * stands for it. */
#pragma once

#include "pipes/parts.h"

#include <float.h>
#include <math.h>

/* Copies the values. */
static inline void gaps_put(parts *tree, const char *name, shape lengths, const float *values) {
    float *stored = parts_add(tree, name, ELEMENT_F32, lengths);
    int64_t count = tensor_count(&(tensor){.shape = lengths});
    for (int64_t at = 0; at < count; at++)
        stored[at] = isnan(values[at]) ? -FLT_MAX : values[at];
}

static inline status gaps_get(arena *memory, const parts *tree, const char *name, shape lengths,
                              const float **found) {
    const tensor *stored;
    TRY(parts_get(tree, name, ELEMENT_F32, lengths, &stored));
    float *values = arena_copy(memory, stored->data, tensor_bytes(stored));
    int64_t count = tensor_count(stored);
    for (int64_t at = 0; at < count; at++)
        values[at] = values[at] == -FLT_MAX ? NAN : values[at];
    *found = values;
    return OK;
}
