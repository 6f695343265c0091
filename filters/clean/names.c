/* clean.names: each item's most frequent name. */

#include "pipes/filter.h"

/* Counts each distinct pair of an item and a name, in order of first appearance. */
typedef struct {
    arena *memory;
    dictionary *pairs; /* each word is a `naming` */
    int64_t *counts;   /* [pairs->count] */
    int64_t rows;      /* the counts together */
} tally;

typedef struct {
    int32_t item;
    int32_t name;
} naming;

static void count_batch(tally *self, const column *items, const column *names, int64_t rows) {
    for (int64_t row = 0; row < rows; row++) {
        naming pair = {items->codes[row], names->codes[row]};
        if (pair.item == NO_CODE || pair.name == NO_CODE)
            continue;
        int32_t known = self->pairs->count;
        int32_t code = dictionary_add(self->pairs, (span){(const char *)&pair, sizeof pair});
        if (code == known)
            self->counts =
                arena_reserve(self->memory, self->counts, (size_t)code + 1, sizeof(int64_t));
        self->counts[code]++;
        self->rows++;
    }
}

/* Gives whether the names are the items' own. Those of customers or orders are not: each goes with
 * several items, and most of an item's rows disagree. names: [items] */
static bool choose_names(const tally *self, column *names, int64_t items) {
    int64_t *most = NEW(self->memory, int64_t, items);
    int64_t agreeing = 0;
    for (int64_t item = 0; item < items; item++)
        names->codes[item] = NO_CODE;
    for (int32_t code = 0; code < self->pairs->count; code++) {
        naming pair;
        memcpy(&pair, dictionary_word(self->pairs, code).start, sizeof pair);
        if (self->counts[code] > most[pair.item]) {
            agreeing += self->counts[code] - most[pair.item];
            most[pair.item] = self->counts[code];
            names->codes[pair.item] = pair.name;
        }
    }
    return 2 * agreeing >= self->rows || self->pairs->count / 2 < names->words->count;
}

static status run(stage *self) {
    arena *memory = stage_arena(self);
    tally seen = {memory, dictionary_new(memory, ""), NEW(memory, int64_t, 1)};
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
};
