/* Makes a list for each of many owners, on every thread, and emits them in order. It holds a
 * bounded number of rows, however long the lists. */
#pragma once

#include "filters/models/answer.h"
#include "pipes/filter.h"

enum { QUERIES_PER_BLOCK = 256 };

typedef struct {
    const model *model;
    const char *output;
    const char *owner_column;
    dictionary *owners; /* one list for each, in order */
    const char *item_column;
    dictionary *items;
    int32_t longest;
    bool marks_fallbacks;
    const char *signal;    /* fills a last column, `signal`, unless it is NULL */
    const char *why_empty; /* for the note on owners who get no list */
    /* [count]: the lists of the owners first .. first + count), in `memory`. */
    ranked_list *(*make)(const void *context, arena *memory, int32_t first, int32_t count);
    const void *context;
} list_job;

/* Emits the owner, rank, the item, score, and perhaps fallback and after it signal. */
status emit_lists(stage *self, const list_job *job);
