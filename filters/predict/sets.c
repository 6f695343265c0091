#include "filters/predict/sets.h"

#include "filters/math/codes.h"

static status gather(arena *memory, table *rows, item_sets *sets) {
    column *names;
    TRY(groups_require(rows));
    TRY(table_require(rows, "set", &names));
    *sets = (item_sets){rows, table_find(rows, "user"), column_as_text(memory, names, rows->rows)};
    const column *keys[] = {sets->users, sets->names, table_find(rows, "item")};
    for (int at = 0; at < COUNT_OF(keys); at++)
        for (int64_t row = 0; row < rows->rows; row++)
            if (column_missing(keys[at], row))
                return refuse("row %s has no %s", text_count(row + 1).text, keys[at]->name);
    sets->members = groups_by_columns(memory, keys, 2, rows->rows);
    int32_t *owners = NEW(memory, int32_t, sets->members.count);
    for (int32_t set = 0; set < sets->members.count; set++)
        owners[set] = sets->users->codes[set_first_row(sets, set)];
    sets->by_user = groups_by_code(memory, owners, sets->members.count, sets->users->words->count);
    return OK;
}

status sets_read(stage *self, const char *input, item_sets *sets) {
    table *rows;
    TRY(stage_read(self, input, &rows));
    TRY_AT(gather(stage_arena(self), rows, sets), "input '%s'", input);
    return OK;
}

void set_blame(const item_sets *self, int32_t set) {
    int32_t row = set_first_row(self, set);
    span name = dictionary_word(self->names->words, self->names->codes[row]);
    span user = dictionary_word(self->users->words, self->users->codes[row]);
    error_prefix("the set '%.*s' of '%.*s'", SHOW(name), SHOW(user));
}
