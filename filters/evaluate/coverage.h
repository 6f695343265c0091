/* How much of the catalogue the lists show. */
#pragma once

#include "filters/evaluate/matching.h"

/* Reads the input `train`. coverage: [k.count], zeroed; each gets the share of its items that are
 * in the top k of some user in the first column of `users`. */
status coverage_measure(stage *self, matching *lists, const table *users, integer_list k,
                        double *coverage);
