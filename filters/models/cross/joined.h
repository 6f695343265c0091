/* A model of one catalogue, fitted on two side by side, that recommends only from the target. */
#pragma once

#include "filters/models/model.h"

/* Whether a kind can be fitted so: it is built in, and reads nothing but interactions. */
bool joinable(const model_kind *kind);

/* Makes `inner` the shell of such a model: the users of both catalogues, and the target's items
 * followed by the source's. `outer` has a source, and becomes the shell around it. */
status joined_prepare(model *outer, model *inner);
/* Stores both shells, and gives the branch for the inner model's weights. */
parts *joined_store(const model *outer, const model *inner, parts *tree);
