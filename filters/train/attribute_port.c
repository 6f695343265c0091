#include "filters/train/attribute_port.h"

#include "filters/math/codes.h"

status attribute_port_read(stage *self, const char *input, dictionary *ids, const table **aligned) {
    *aligned = NULL;
    if (!stage_has_input(self, input))
        return OK;
    arena *memory = stage_arena(self);
    table *rows;
    TRY(stage_read(self, input, &rows));
    const column *key = table_find(rows, same(input, "users") ? "user" : "item");
    if (rows->width == 1)
        return refuse("input '%s' has no column but '%s', so it holds no attribute", input,
                      key->name);
    codes_translate(key->codes, rows->rows, key->words, ids, false);

    int64_t *row_of = NEW(memory, int64_t, ids->count);
    memset(row_of, -1, (size_t)ids->count * sizeof *row_of);
    int32_t lacking = ids->count;
    for (int64_t row = 0; row < rows->rows; row++) {
        int32_t id = key->codes[row];
        if (id == NO_CODE)
            continue;
        if (row_of[id] >= 0)
            return refuse("input '%s' has two rows for the %s '%.*s'; keep one with "
                          "clean.duplicates",
                          input, key->name, SHOW(dictionary_word(ids, id)));
        row_of[id] = row;
        lacking--;
    }
    if (lacking > 0)
        report_note("%s of %s %s have no attributes", text_count(lacking).text,
                    text_count(ids->count).text, input);

    table *values = table_new(memory);
    table_resize(values, rows->rows);
    for (int at = 0; at < rows->width; at++)
        if (rows->columns[at] != key)
            table_share(values, rows->columns[at]->name, rows->columns[at]);
    *aligned = table_take(memory, values, row_of, ids->count);
    return OK;
}
