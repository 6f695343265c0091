/* The filters train.<model>: one for each kind of model. */
#pragma once

#include "filters/models/model.h"
#include "pipes/filter.h"

/* Ends in NULL. */
const filter *const *train_filters(void);

/* The kind of model that feeds an input of a planned stage. NULL when only running can tell, as
 * with a model read from a file. */
const model_kind *train_kind_feeding(const outline *self, const char *input);
