/* The filters train.<model>: one for each kind of model. */
#pragma once

#include "filters/train/options.h"
#include "filters/train/shell.h"

/* Ends in NULL. */
const filter *const *train_filters(void);
/* The filter for one kind, with its options and those that all models share. */
filter *train_filter(arena *memory, const model_kind *kind);

/* The kind of model that feeds an input of a planned stage. NULL when only running can tell, as
 * with a model read from a file. */
const model_kind *train_kind_feeding(const outline *self, const char *input);
