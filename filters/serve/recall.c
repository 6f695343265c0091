#include "filters/serve/recall.h"

#include "filters/math/calendar.h"
#include "filters/models/stack/stack.h"
#include "filters/serve/history.h"

#include <math.h>
#include <sys/param.h>

/* Where each row counts as 1, a saved total has to become that many rows. */
static void add_saved(history *self, int32_t item, double value, int64_t time) {
    int64_t copies = self->trained->feedback.kind == FEEDBACK_ROWS ? (int64_t)value : 1;
    for (int64_t copy = 0; copy < copies; copy++)
        history_add(self, dictionary_word(self->trained->items, item), value, time);
}

/* Shares a pair's count among the days first .. end) of a diary. Days past the logged total are
 * those of events that the model trained on. */
static void add_days(history *self, const diaries *dated, int64_t first, int64_t end,
                     double value) {
    bool adds = feedback_counts(self->trained->feedback.kind);
    for (int64_t at = first; at < end && (!adds || value > 0); at++) {
        double amount = dated->amounts ? dated->amounts[at] : 1;
        double share = adds && at + 1 < end ? fmin(amount, value) : value;
        int64_t time = dated->days[at] * MICROSECONDS_PER_DAY;
        add_saved(self, dated->items[at], share, MAX(time, self->trained->period.first));
        value -= adds ? share : 0;
    }
}

/* Only a stack knows the days. Other saved rows have no time, so an event's rating stands. */
static void add_logged(history *self, int32_t user, const sparse *logged) {
    const diaries *dated = user == NO_CODE ? NULL : stack_diaries(self->trained);
    FOR_ENTRIES (at, logged, 0) {
        int32_t item = logged->indices[at];
        int64_t first = dated ? dated->starts[user] : 0;
        int64_t end = first;
        if (dated) {
            int32_t length = (int32_t)(dated->starts[user + 1] - first);
            end += sorted_below(dated->items + first, length, item + 1);
            first += sorted_below(dated->items + first, length, item);
        }
        if (first < end)
            add_days(self, dated, first, end, sparse_value(logged, at));
        else
            add_saved(self, item, sparse_value(logged, at), NO_INTEGER);
    }
}

static bool is_as_saved(const model *trained, int32_t user, const table *rows) {
    SCRATCH(scratch);
    sparse now = history_seen(scratch, trained, rows);
    sparse saved = sparse_slice(scratch, &trained->taken.seen, user, 1);
    bool alike = sparse_entries(&now) == sparse_entries(&saved);
    for (int64_t at = 0; alike && at < sparse_entries(&now); at++)
        alike = now.indices[at] == saved.indices[at] &&
                sparse_value(&now, at) == sparse_value(&saved, at);
    return alike;
}

status recall_history(journal *book, arena *memory, const model *trained, span user,
                      const table **rows) {
    *rows = NULL;
    event_list recorded;
    TRY(journal_list(book, memory, user, &recorded));
    if (recorded.count == 0 && trained->unrecorded.seen.rows == 0)
        return OK;
    int32_t number = dictionary_find(trained->users, user);
    if (recorded.count == 0 && unrecorded_row(&trained->unrecorded, number) < 0)
        return OK;
    sparse logged = unrecorded_history(memory, &trained->unrecorded, &trained->taken.seen, number);
    history whole = history_new(memory, trained, user, sparse_entries(&logged) + recorded.count);
    add_logged(&whole, number, &logged);
    int64_t first_event = whole.count;
    for (int32_t at = 0; at < recorded.count; at++)
        history_add(&whole, recorded.each[at].item, recorded.each[at].value,
                    recorded.each[at].time);
    column *marks = table_add(history_end(&whole), RECORDED_COLUMN, COLUMN_INTEGER, NULL);
    for (int64_t row = first_event; row < whole.count; row++)
        marks->integers[row] = 1;
    /* To a stack, an old item on a new day is news. */
    if (number == NO_CODE || stack_diaries(trained) || !is_as_saved(trained, number, whole.rows))
        *rows = whole.rows;
    return OK;
}
