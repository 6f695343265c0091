/* Vectors for a user who was not in training: a few steps of it, with all else held still. */
#pragma once

#include "filters/models/neumf/network.h"

/* A model that shares all with a loaded one but its users: it has one, who liked these items.
 * Starts no threads. liked: [1, items], not empty */
neumf neumf_newcomer(arena *memory, const neumf *fitted, const sparse *liked);
