/* What users have done since the log was written: their events. Safe from any thread. */
#pragma once

#include "filters/state/database.h"

enum { MOST_EVENTS_OF_USER = 10000 };

typedef struct {
    span id; /* unique among the user's events */
    span item;
    double value; /* a rating or a count; NaN for none */
    int64_t time;
} recorded_event;

typedef struct {
    int32_t count;
    recorded_event *each;
} event_list;

typedef struct journal journal;

/* No other process may add events from now on, as the journal remembers who has any
 * events. */
status journal_open(arena *memory, database *store, journal **opened);

/* Records all of the events or none. Those with a time of NO_INTEGER get `now`, a microsecond
 * apart, so that they keep their order. One whose id is taken is a retry, and becomes the event
 * that stands; `added` counts the others. Refuses an id that is taken by a different event, and
 * more events than a user may have. */
status journal_record(journal *self, span user, event_list events, int64_t now, int32_t *added);
/* Oldest first. For a user who has had no events since the start, it makes no query. */
status journal_list(journal *self, arena *memory, span user, event_list *found);
/* Deletes the user's events with this id and this item, where one without a start matches all. */
status journal_delete(journal *self, span user, span id, span item, int32_t *deleted);
