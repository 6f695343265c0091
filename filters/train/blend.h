#pragma once

#include "pipes/filter.h"

/* train.blend, with the options that all models share. */
const filter *train_blend_filter(arena *memory);
