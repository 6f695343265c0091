/* Grows one tree a level at a time, by the chi-square test that tree.c describes. */
#pragma once

#include "filters/models/learners/binned.h"

/* Adds a tree to `trees`, and its splits' gains to gains [inputs]. Uses threads. Refuses if it
 * would not fit in memory. labels: [examples] */
status grow_tree(const binned *coded, const uint8_t *labels, const learner_settings *with,
                 forest *trees, double *gains);
