/* What the evaluating filters share: the held-out rows, and answers matched to them. */
#pragma once

#include "filters/math/groups.h"
#include "pipes/filter.h"

/* Rows of user and item, grouped by the truth's users. */
typedef struct {
    table *rows;
    const column *users;
    const column *items;
    groups by_user; /* a group for each code of the truth's user column */
} pair_rows;

/* Reads the input `truth`. Rows without a user or an item are in no group, and neither are those
 * rated below `relevant_from`, unless that is NaN. -INFINITY leaves out the unrated instead.
 * Refuses a scored round that has none left. */
status truth_read(stage *self, double relevant_from, pair_rows *truth);

/* Reads an input that answers the truth, and refuses ids from another space. The truth's item
 * codes become those of the answers' dictionary, which gains the items that it lacked. Of
 * answers by several signals, those of `signal` are kept; otherwise it is NULL. */
status truth_read_answers(stage *self, const char *input, const char *signal, pair_rows *truth,
                          pair_rows *answers);

/* Records the facts by which two runs are known to be comparable: "truth", "users" and
 * "candidates". `candidates` is NULL when the whole catalogue was ranked. */
void truth_report(const pair_rows *truth, const pair_rows *candidates);

/* A row for each user who has rows in the truth, in the order of the groups. */
table *truth_users(arena *memory, const pair_rows *truth);

/* Calls `judge` for each of the numbers 0 .. count) that is this replica's, up to the first fault.
 * Gather the results next. */
status truth_judge_users(stage *self, int64_t count, status (*judge)(void *job, int64_t number),
                         void *job);

/* Sends the output `users` with no rows, for a round that is not judged. */
status truth_skip_round(stage *self, const char *const *metrics);
