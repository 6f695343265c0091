/* What the filters of fitted steps share. Their descriptor's `data` is the step's kind. */
#pragma once

#include "filters/models/features/step.h"
#include "pipes/filter.h"

extern const port fitted_inputs[];
extern const port fitted_outputs[];

/* Refuses an output that is read while its input is not connected. */
status fitted_check(const outline *self);
/* Fits on `rows`, then applies the step to every input. */
status fitted_run(stage *self);
