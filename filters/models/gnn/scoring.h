/* A saved network's answers: the callbacks of its model_kind, beside those of SCORED_IN_FULL. */
#pragma once

#include "filters/models/model.h"

status gnn_load(model *self, const parts *weights);
bool gnn_answers(const model *self, const queries *asked, int32_t query);
