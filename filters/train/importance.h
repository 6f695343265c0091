/* Which of a stack's inputs mattered. */
#pragma once

#include "filters/models/learners/learner.h"
#include "pipes/filter.h"

/* Emits the output `importance`, the weightiest input first: input, importance (the mean over the
 * learners) and, if there are several, each one's own. The first few also go to the run's report.
 * fitted: [learners.count], or NULL if there are no inputs */
status importance_emit(stage *self, text_list inputs, text_list learners, learner *const *fitted);
