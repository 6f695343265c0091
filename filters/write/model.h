/* What write.model does, for other filters that keep their model in a file. */
#pragma once

#include "pipes/filter.h"

#define SAVED_MODEL_PORTS                                                                          \
    PORTS({"model", "model", "the model to save"},                                                 \
          {"items", "items", "names and attributes to save with it, one row for each item",        \
           .optional = true})

/* For `run`: saves the inputs to `path` if this round is the only one, or the final one. It uses
 * the stage's state. */
status saved_model_write(stage *self, const char *path);
/* For `finish`: refuses if no round was saved. */
status saved_model_finish(stage *self);
