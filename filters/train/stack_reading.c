#include "filters/train/stack_reading.h"

#include "filters/math/codes.h"
#include "filters/train/train.h"

#include <sys/param.h>

status stack_check_sources(const stack_settings *with, bool has_models, bool has_attributes) {
    if (!has_models && !has_attributes && with->features.count == 0)
        return refuse("the stack has no inputs: connect `models`, or name some `features`");
    if (!has_models && with->windows > 1)
        return refuse("`windows` counts rounds of base models, and nothing feeds `models`");
    if (with->own + with->popular + (has_models ? with->from_models : 0) == 0)
        return refuse("the stack has no candidates: raise `own` or `popular`%s",
                      has_models ? " or `from_models`" : ", or connect `models`");
    return OK;
}

/* Finds each id's row, or -1: its only one or, with times, its last before the cut-off.
 * row_of: [ids->count] */
static status choose_rows(const table *rows, const column *key, const dictionary *ids,
                          int64_t cutoff, int64_t *row_of) {
    const column *times = table_find(rows, "time");
    if (times && times->type != COLUMN_TIME)
        return refuse("the column 'time' says when each row became known, so it must hold times; "
                      "give ingest.table `types: {time: time}`");
    memset(row_of, -1, (size_t)ids->count * sizeof *row_of);
    for (int64_t row = 0; row < rows->rows; row++) {
        int32_t id = key->codes[row];
        if (id == NO_CODE ||
            (times && (column_missing(times, row) || times->integers[row] >= cutoff)))
            continue;
        if (row_of[id] >= 0 && !times)
            return refuse(
                "two rows for the %s '%.*s'; keep one with clean.duplicates, or date them "
                "in a column 'time'",
                key->name, SHOW(dictionary_word(ids, id)));
        if (!times || row_of[id] < 0 || times->integers[row] >= times->integers[row_of[id]])
            row_of[id] = row;
    }
    return OK;
}

/* Row r of the result describes id r, with missing values if the input lacks it; the column of ids
 * is gone. Gives NULL if nothing feeds the input. */
static status read_attributes(stage *self, const char *input, dictionary *ids,
                              const table **aligned) {
    *aligned = NULL;
    if (!stage_has_input(self, input))
        return OK;
    arena *memory = stage_arena(self);
    table *rows;
    TRY(stage_read(self, input, &rows));
    const column *key = table_find(rows, same(input, "users") ? "user" : "item");
    const column *times = table_find(rows, "time");
    if (rows->width == (times ? 2 : 1))
        return refuse("input '%s' has no column but '%s'%s, so it holds no attribute", input,
                      key->name, times ? " and 'time'" : "");
    codes_translate(key->codes, rows->rows, key->words, ids, false);

    int64_t *row_of = NEW(memory, int64_t, ids->count);
    TRY_AT(choose_rows(rows, key, ids, stage_round(self)->cutoff, row_of), "input '%s'", input);
    int32_t lacking = 0;
    for (int32_t id = 0; id < ids->count; id++)
        lacking += row_of[id] < 0;
    if (lacking > 0)
        report_note("%s of %s %s have no attributes", text_count(lacking).text,
                    text_count(ids->count).text, input);

    table *values = table_new(memory);
    table_resize(values, rows->rows);
    for (int at = 0; at < rows->width; at++)
        if (rows->columns[at] != key && rows->columns[at] != times)
            table_share(values, rows->columns[at]->name, rows->columns[at]);
    *aligned = table_take(memory, values, row_of, ids->count);
    return OK;
}

status stack_read_models(stage *self, stack_round *present) {
    arena *memory = present->model_memory;
    while (stage_has_input(self, "models")) {
        sent_parts sent;
        period learned_from;
        TRY(stage_next_parts(self, "models", memory, &sent));
        if (!sent.tree)
            break;
        if (present->model_count == MOST_BASE_MODELS)
            return refuse("a stack takes at most %d models", MOST_BASE_MODELS);
        const char *name =
            sent.name ? sent.name : text_format(memory, "model_%d", present->model_count + 1);
        TRY(model_period(sent.tree, &learned_from));
        if (learned_from.first == NO_INTEGER && sent.round.cutoff != NO_INTEGER)
            learned_from = (period){MAX(sent.round.since, NO_INTEGER + 1), sent.round.cutoff - 1};
        if (learned_from.first == NO_INTEGER || learned_from.last >= present->label.cutoff)
            return refuse("the model '%s' may have learned from the months that the stack is to "
                          "predict; train it on the same windows as the stack",
                          name);
        PUSH(memory, present->models, present->model_count) =
            (given_model){name, learned_from, sent.tree};
    }
    return OK;
}

static status describe_window(stage *self, stack_round *present, const events *purchases) {
    const stack_settings *with = train_own_settings(stage_settings(self));
    const model *shell = &present->shell;
    habit_window window = {.items = shell->items->count,
                           .cutoff = present->label.cutoff,
                           .months = (int32_t)with->months};
    TRY(habits_groups(&with->features, &window.groups));
    TRY(read_attributes(self, "users", shell->users, &window.user_attributes));
    TRY(read_attributes(self, "items", shell->items, &window.item_attributes));
    bool has_attributes = window.user_attributes || window.item_attributes;
    TRY(stack_check_sources(with, stage_has_input(self, "models"), has_attributes));
    if (window.groups || has_attributes || with->own + with->popular > 0 || with->variety > 0) {
        present->taken = diaries_from(present->memory, purchases, shell->users->count);
        window.taken = &present->taken;
    }
    candidate_counts counts = {with->from_models, with->own, with->popular};
    return inputs_put_window(present->window, counts, &window);
}

status stack_read_window(stage *self, past *earlier, stack_round *present) {
    SCRATCH(scratch);
    events rows;
    table *given;
    TRY(stage_read(self, "rows", &given));
    TRY(train_read_events(self, given, present->memory, &present->shell, scratch, &rows));
    if (present->shell.period.first == NO_INTEGER)
        return refuse("a stack needs the date of each purchase, and the rows have no times");
    if (present->shell.period.last >= present->label.cutoff)
        return refuse("some rows are not before the round's cut-off; feed the stack the windows' "
                      "`train` rows");
    if (rows.count > INT32_MAX)
        return refuse("a window may have at most %s rows", text_count(INT32_MAX).text);
    inputs_keep_purchases(&rows, present->shell.feedback);
    past_label(earlier, &rows);
    return describe_window(self, present, &rows);
}
