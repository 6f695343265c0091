#include "filters/serve/history.h"

/* A model that counts nothing may still read ratings, as one of its details. */
static const char *value_column(const model *trained) {
    bool reads_ratings = trained->feedback.kind == FEEDBACK_BINARY && trained->details &&
                         table_find(trained->details, "rating");
    return reads_ratings || trained->feedback.kind == FEEDBACK_RATING ? "rating" : "count";
}

history history_new(arena *memory, const model *trained, span user, int64_t expected_rows) {
    table *rows = table_new(memory);
    table_resize(rows, expected_rows);
    dictionary_append(table_add(rows, "user", COLUMN_TEXT, NULL)->words, user);
    table_add(rows, "item", COLUMN_TEXT, NULL);
    table_add(rows, value_column(trained), COLUMN_NUMBER, NULL);
    table_add(rows, "time", COLUMN_TIME, NULL);
    return (history){trained, rows};
}

void history_add(history *self, span item, double value, int64_t time) {
    if (self->count == self->rows->rows)
        table_resize(self->rows, 2 * self->count + 64);
    column **columns = self->rows->columns;
    columns[0]->codes[self->count] = 0;
    columns[1]->codes[self->count] = dictionary_add(columns[1]->words, item);
    columns[2]->numbers[self->count] = value;
    columns[3]->integers[self->count++] = time;
}

table *history_end(history *self) {
    if (self->count < self->rows->rows)
        table_resize(self->rows, self->count);
    return self->rows;
}

sparse history_seen(arena *memory, const model *trained, const table *rows) {
    const dictionary *ids = table_find(rows, "item")->words;
    events taken =
        events_reread(memory, rows, trained->feedback.kind, trained->kind->predicts_ratings);
    for (int64_t row = 0; row < taken.count; row++)
        if (taken.items[row] != NO_CODE)
            taken.items[row] =
                dictionary_find(trained->items, dictionary_word(ids, taken.items[row]));
    return events_merge(memory, &taken, trained->feedback, 1, trained->items->count);
}
