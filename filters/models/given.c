/* Kinds that have no `fit`: their weights are given by an external filter. */

#include "filters/models/factors.h"
#include "filters/models/item_weights.h"

static status load_factors(model *self, const parts *weights) {
    return factors_load(self, weights, 0, NULL, NULL, NULL);
}

const model_kind given_factors = {.name = "factors", .load = load_factors, SCORED_BY_FACTORS};
const model_kind given_weights = {
    .name = "item_weights", .load = item_weights_load, SCORED_IN_FULL};
