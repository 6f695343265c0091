/* From rows of interactions to what each user has seen and liked. */
#pragma once

#include "filters/math/sparse.h"
#include "pipes/table.h"
#include "pipes/team.h"

typedef enum {
    FEEDBACK_BINARY,
    FEEDBACK_COUNT,
    FEEDBACK_ROWS, /* a count of 1 in every row, whatever its columns say */
    FEEDBACK_RATING,
    FEEDBACK_AUTO,
} feedback_kind;

/* "binary", "count", "rows", "rating", "auto", NULL */
extern const char *const feedback_names[];

/* What a row's value means. */
typedef struct {
    feedback_kind kind;   /* never FEEDBACK_AUTO in a model */
    double relevant_from; /* for ratings: a lower one is seen but not liked */
} feedback;

static inline bool feedback_counts(feedback_kind kind) {
    return kind == FEEDBACK_COUNT || kind == FEEDBACK_ROWS;
}

/* What some users took: two matrices of [users, items]. Any row or column may be empty. */
typedef struct {
    sparse seen;  /* every pair, with its rating or its total count; no values when binary */
    sparse liked; /* the pairs to learn from, with a strength above 0; no values unless counted */
} histories;

/* Rows of interactions, column by column. */
typedef struct {
    int64_t count;
    int32_t *users; /* [count]; NO_CODE in a row that is left out */
    int32_t *items;
    const double *values; /* the counts or ratings that the feedback reads, or NULL */
    const int64_t *times; /* or NULL */
    /* Ranks that each hold all the rows of some users. Reports, counts and periods are then of
     * everyone's rows, and a matrix is this rank's share. */
    team holders;
} events;

/* Copies the codes of `rows`, and leaves out and reports the rows that say nothing: those without
 * a user or an item, with a count of 0 or less, or, if `rated_only`, without a rating. */
status events_read(arena *memory, const table *rows, feedback_kind kind, bool rated_only,
                   events *found);

/* The same in two steps, without the copy: the events use the codes of `rows`, and change them. */
events events_over(const table *rows, feedback_kind kind, team holders);
status events_screen(events *self, feedback_kind kind, bool rated_only);
/* Gives them codes of their own. */
void events_detach(arena *memory, events *self);

/* As events_read, for rows that have been through it once: it neither reports nor refuses. */
events events_reread(arena *memory, const table *rows, feedback_kind kind, bool rated_only);

/* A stretch of time, with both its ends. They are NO_INTEGER if nothing was dated. */
typedef struct {
    int64_t first;
    int64_t last;
} period;

/* The times of the rows that are not left out. */
period events_period(const events *self);

/* Merges the rows of each pair. Counts add up, and a missing one is 1. The latest rating stands,
 * and the highest of those at one time; a pair with no rating at all is just liked. */
sparse events_merge(arena *memory, const events *self, feedback meaning, int32_t users,
                    int32_t items);
/* The same. Unless `repeated` is NULL, it also finds how many pairs occur in more than one row: at
 * different times, if there are times. */
sparse events_merge_counting(arena *memory, const events *self, feedback meaning, int32_t users,
                             int32_t items, int64_t *repeated);

/* How many rows are not left out. */
int64_t events_used(const events *self);
/* The entry of `seen` that a row went into, or -1. */
int64_t events_entry(const events *self, const sparse *seen, int64_t row);

/* Adds what was liked, which may share the arrays of `seen`. A count has the strength
 * log2(1 + count), so that once is 1 and a thousand times is 10. */
histories histories_from(arena *memory, sparse seen, feedback meaning);
