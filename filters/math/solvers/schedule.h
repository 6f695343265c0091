/* Epochs of pairwise steps: each liked pair once, against an item that the user has not liked.
 *
 * A pair is skipped when a few draws find no such item. Threads never share a vector, so the same
 * seed and number of threads give the same bytes. */
#pragma once

#include "filters/math/solvers/pairwise.h"
#include "filters/math/sparse.h"

typedef struct schedule schedule;

/* liked: [users, items], which must outlive it. `width` is that of the vectors. */
schedule *schedule_new(arena *memory, const sparse *liked, int32_t width);
/* Runs one epoch, with threads. Returns its mean loss per liked pair. */
double schedule_run(schedule *self, const pairwise *learner, uint64_t seed);

/* Runs epochs for one row of `liked`, as the learner's user 0, and starts no threads. The result
 * depends on the row's items, and not on its number. */
void schedule_run_user(const sparse *liked, int32_t row, const pairwise *learner, int64_t epochs);
