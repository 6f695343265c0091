/* What a running filter tells its user. Safe from any thread, and from models too.
 *
 * Under the runner these become the live display, run.json, metrics.json and the report page.
 * Otherwise notes and metrics are lines on standard error. */
#pragma once

#include "pipes/error.h"

#include <stdint.h>

/* A sentence worth reading, in lower case without a full stop. */
void report_note(const char *format, ...) PRINTF_LIKE(1);
/* `report_rows("dropped", 12, "without a user")` reads "dropped 12 rows without a user".
 * Says nothing when the count is 0. */
void report_rows(const char *verb, int64_t count, const char *why, ...) PRINTF_LIKE(3);
/* Cheap enough to call for each block of work. */
void report_progress(int64_t done, int64_t total);
/* One point of a learning curve, such as ("loss", epoch, value). */
void report_point(const char *curve, double step, double value);
/* A result of the current round, such as "ndcg@10". The runner takes the mean over rounds. */
void report_metric(const char *name, double value);
/* Something that tools rely on, such as which split was used. It is recorded but not shown. */
void report_fact(const char *name, const char *format, ...) PRINTF_LIKE(2);
