/* A trained network among a model's weights. */
#pragma once

#include "filters/models/gnn/network.h"

/* Names all that gnn_open needs, without copying. `known` holds the saved facts. */
void gnn_store(const gnn_network *network, const parts *known, parts *weights);
/* Refuses weights that are not sound. */
status gnn_open(arena *memory, const parts *weights, int32_t users, int32_t items,
                gnn_network *opened);
