/* The host's side of report.h: events as JSON lines, for the runner.
 *
 * Each line is an object whose "event" is note, rows, progress, point, metric, fact, error or
 * done. A progress event comes several times a second from a thread of its own, so it is also the
 * heartbeat. */
#pragma once

#include "pipes/report.h"
#include "pipes/text.h"

#include <jansson.h>

/* From now on, reports go to this descriptor. */
void events_start(int descriptor);
/* Sends `fields`, and takes over the reference. Does nothing before events_start. */
void events_send(const char *event, json_t *fields);
/* Until the arena is cleared, notes, rows, points, metrics and facts go to `take` instead, on the
 * thread that reports them. */
void events_divert(arena *memory, void (*take)(void *to, json_t *event), void *to);
/* Marks later events with this round's key. */
void events_set_round(const char *key);
/* Counts rows that the stage read, for the progress event. */
void events_count_rows(int64_t rows);

/* Seconds on a clock that never jumps. */
double clock_seconds(void);
/* A JSON string of any bytes: what is not UTF-8 becomes '?'. */
json_t *json_of_text(const char *text);
/* Likewise, of users' text that is only to be shown, and so is cut short if very long. */
json_t *json_of_excerpt(span text);
