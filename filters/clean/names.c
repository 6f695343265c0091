/* clean.names: each item's most frequent name. */

#include "filters/clean/votes.h"
#include "pipes/sharing.h"

static void count_batch(votes *seen, const column *items, const column *names, int64_t rows) {
    for (int64_t row = 0; row < rows; row++)
        votes_add(seen, items->codes[row], names->codes[row]);
}

/* Gives whether the names are the items' own. Those of customers or orders are not: each goes with
 * several items, and most of an item's rows disagree. names: [items] */
static bool choose_names(const votes *seen, column *names, int64_t items) {
    const verdict *verdicts = votes_decide(seen, items);
    int64_t agreeing = 0;
    int64_t rows = 0;
    for (int64_t item = 0; item < items; item++) {
        names->codes[item] = verdicts[item].name;
        agreeing += verdicts[item].agreeing;
        rows += verdicts[item].rows;
    }
    return 2 * agreeing >= rows || seen->pairs->count / 2 < names->words->count;
}

static status run(stage *self) {
    arena *memory = stage_arena(self);
    votes seen = votes_new(memory);
    table *batch;
    TRY(stage_next(self, "rows", &batch));
    table *result = table_new(memory);
    column *items = table_add(result, "item", COLUMN_TEXT, table_find(batch, "item")->words);
    const column *given = table_find(batch, "name");
    if (given && given->type != COLUMN_TEXT)
        return refuse("the column `name` must be text, not %s", column_type_names[given->type]);
    table *named = table_new(memory);
    column *names = given ? table_add(named, "name", COLUMN_TEXT, given->words) : NULL;
    while (batch) {
        if (names)
            count_batch(&seen, table_find(batch, "item"), table_find(batch, "name"), batch->rows);
        TRY(stage_next(self, "rows", &batch));
    }
    table_resize(result, items->words->count);
    for (int32_t item = 0; item < result->rows; item++)
        items->codes[item] = item;
    table_resize(named, result->rows);
    if (!names)
        report_note("the rows have no column `name`, so the items go without names");
    else if (choose_names(&seen, names, result->rows))
        table_share(result, "name", names);
    else
        report_note("the column `name` does not follow the item, so it may name customers or "
                    "orders; the items go without names until another column is read as `name`");
    return stage_emit(self, "items", result);
}

const filter clean_names = {
    .name = "clean.names",
    .summary = "Give each item the name that its rows most often have",
    .details = "Of equally frequent names, the first wins. Memory grows with the distinct names, "
               "not with the rows. Rows without a column `name` give just the items, and so do "
               "names that do not follow the item, such as the customers'.",
    .inputs = PORTS({"rows", "items", "a log or a catalogue, with a column `name`"}),
    .outputs = PORTS({"items", "items", "item and name, one row for each item"}),
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
