/* A trained network in a saved model, and its answers. */
#pragma once

#include "filters/models/gnn/network.h"

/* Names all that gnn_load needs in `weights`, without copying. `known` holds the saved facts. */
void gnn_store(const gnn_network *network, const parts *known, parts *weights);

/* The callbacks of its model_kind, beside those of SCORED_IN_FULL. */
status gnn_load(model *self, const parts *weights);
bool gnn_answers(const model *self, const queries *asked, int32_t query);
