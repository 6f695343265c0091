#include "filters/serve/recall.h"

static int32_t unrecorded_row(const model *trained, int32_t user) {
    return sorted_position(trained->unrecorded.users, trained->unrecorded.seen.rows, user);
}

sparse recall_logged(arena *memory, const model *trained, int32_t user) {
    int32_t row = unrecorded_row(trained, user);
    return row >= 0 ? sparse_take(memory, &trained->unrecorded.seen, &row, 1)
                    : sparse_take(memory, &trained->taken.seen, &user, 1);
}

/* The saved rows have no time, so an event's rating stands over theirs. */
static table *as_rows(arena *memory, const model *trained, span user, const sparse *logged,
                      event_list recorded) {
    table *rows = table_new(memory);
    int64_t first = sparse_entries(logged);
    table_resize(rows, first + recorded.count);
    dictionary_add(table_add(rows, "user", COLUMN_TEXT, dictionary_new(memory, "user"))->words,
                   user);
    column *items =
        table_add(rows, "item", COLUMN_TEXT, dictionary_new(memory, trained->items->space));
    const char *meaning = trained->feedback.kind == FEEDBACK_RATING ? "rating" : "count";
    double *values = table_add(rows, meaning, COLUMN_NUMBER, NULL)->numbers;
    int64_t *times = table_add(rows, "time", COLUMN_TIME, NULL)->integers;
    for (int64_t row = 0; row < rows->rows; row++) {
        recorded_event event =
            row >= first ? recorded.each[row - first]
                         : (recorded_event){
                               .item = dictionary_word(trained->items, logged->indices[row]),
                               .value = sparse_value(logged, row),
                               .time = NO_INTEGER,
                           };
        items->codes[row] = dictionary_add(items->words, event.item);
        values[row] = event.value;
        times[row] = event.time;
    }
    return rows;
}

/* Where each row counts as 1, a saved total has to become that many rows. */
static table *one_row_each(table *rows, const sparse *logged) {
    int64_t *taken = NULL;
    int64_t count = 0;
    for (int64_t row = 0; row < rows->rows; row++) {
        int64_t copies = row < sparse_entries(logged) ? (int64_t)sparse_value(logged, row) : 1;
        for (int64_t copy = 0; copy < copies; copy++)
            PUSH(rows->memory, taken, count) = row;
    }
    return table_take(rows->memory, rows, taken, count);
}

static bool is_as_saved(const model *trained, int32_t user, const table *rows) {
    SCRATCH(scratch);
    events all =
        events_reread(scratch, rows, trained->feedback.kind, trained->kind->predicts_ratings);
    const dictionary *items = table_find(rows, "item")->words;
    for (int64_t row = 0; row < all.count; row++)
        if (all.items[row] != NO_CODE)
            all.items[row] =
                dictionary_find(trained->items, dictionary_word(items, all.items[row]));
    sparse now = events_merge(scratch, &all, trained->feedback, 1, trained->items->count);
    sparse saved = sparse_slice(scratch, &trained->taken.seen, user, 1);
    bool alike = sparse_entries(&now) == sparse_entries(&saved);
    for (int64_t at = 0; alike && at < sparse_entries(&now); at++)
        alike = now.indices[at] == saved.indices[at] &&
                sparse_value(&now, at) == sparse_value(&saved, at);
    return alike;
}

status recall_history(journal *book, arena *memory, const model *trained, span user, table **rows) {
    *rows = NULL;
    event_list recorded;
    TRY(journal_list(book, memory, user, &recorded));
    if (recorded.count == 0 && trained->unrecorded.seen.rows == 0)
        return OK;
    int32_t number = dictionary_find(trained->users, user);
    if (recorded.count == 0 && unrecorded_row(trained, number) < 0)
        return OK;
    sparse logged = recall_logged(memory, trained, number);
    table *whole = as_rows(memory, trained, user, &logged, recorded);
    if (trained->feedback.kind == FEEDBACK_ROWS)
        whole = one_row_each(whole, &logged);
    if (number == NO_CODE || !is_as_saved(trained, number, whole))
        *rows = whole;
    return OK;
}
