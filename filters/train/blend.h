/* The filter train.blend. */
#pragma once

#include "pipes/filter.h"

const filter *train_blend_filter(arena *memory);
