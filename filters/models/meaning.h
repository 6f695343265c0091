/* Settles what rows' values mean, where the user has left that open. */
#pragma once

#include "filters/models/histories.h"

/* Replaces FEEDBACK_AUTO by what the columns suggest, and a `relevant_from` of NaN by the middle
 * of the rating scale. */
feedback feedback_settle(const table *rows, feedback given);
/* The same for ranks that each bring some of the rows. */
feedback feedback_settle_among(team holders, const table *rows, feedback given);
/* Reads a log as events_read does, and merges the rows of each pair, which it reports. Users and
 * items keep their codes. `meaning` is settled; ratings are refused if the log has none. */
status feedback_merge(arena *memory, const table *log, feedback meaning, bool rated_only,
                      events *rows, sparse *seen);
/* Refuses a `relevant_from` that would have no effect. */
status feedback_check(feedback given);
/* The highest rating on the scale that these are from, leaving out rare strays. */
double ratings_top(const double *ratings, int64_t count);
