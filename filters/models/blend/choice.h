/* Chooses a blend's weights by how well it ranks held-out pairs. */
#pragma once

#include "filters/models/blend/blend.h"
#include "filters/models/validation.h"

/* Changes the members' weights, one at a time and by powers of two, while that raises
 * VALIDATION_MEASURE. None becomes 0, since a member may be the only one to answer some new user.
 * `trial` is a blend of as many members, which have not learned from the held-out pairs. */
void blend_choose(const model *trial, const validation_part *part, member *members, int count);
