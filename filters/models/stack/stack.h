/* The kind of model that train.stack makes. */
#pragma once

#include "filters/models/model.h"
#include "filters/models/stack/diaries.h"

extern const model_kind stack_model;

/* On which days its users took their items; NULL for any model that does not know. */
const diaries *stack_diaries(const model *self);

/* The branch of a stack's weights for learner_fit, by the learner's position. */
parts *stack_learner_branch(const parts *weights, int position);
/* Makes the stack vary its lists, as variety.h describes. Nothing is copied. */
void stack_put_variety(parts *weights, const sparse *companions, double strength);
