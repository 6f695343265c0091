/* Vectors for a user who was not in training: a few steps of it, with all else held still. */
#pragma once

#include "filters/models/neumf/network.h"

/* A model that shares all with `fitted` but its users: it has one, with row `row` of `liked` for a
 * history, which is not empty. The result depends on the row's items, and not on its number.
 * Starts no threads. */
neumf neumf_newcomer(arena *memory, const neumf *fitted, const sparse *liked, int32_t row);
