/* One user's history as a table of interactions, which is how a model is supplied with it. */
#pragma once

#include "filters/models/model.h"

typedef struct {
    const model *trained;
    table *rows; /* user, item, value, time; with room for `count` or more */
    int64_t count;
} history;

history history_new(arena *memory, const model *trained, span user, int64_t expected_rows);
/* value: NaN for none; time: NO_INTEGER for none */
void history_add(history *self, span item, double value, int64_t time);
/* After the last row. */
table *history_end(history *self);

/* [1, items]: what such rows have seen of the model's items. */
sparse history_seen(arena *memory, const model *trained, const table *rows);
