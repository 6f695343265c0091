/* The filter train.stack. */
#pragma once

#include "pipes/filter.h"

const filter *train_stack_filter(arena *memory);
