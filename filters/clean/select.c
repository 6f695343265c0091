/* clean.select: choose, order and rename columns. */

#include "filters/math/codes.h"
#include "filters/models/unrecorded.h"
#include "pipes/sharing.h"

typedef struct {
    text_list columns;
    text_list optional;
    text_list drop;
    text_map rename;
} settings;

static const option options[] = {
    OPTION_LIST(settings, columns, .help = "the columns to keep, in order; by default all"),
    OPTION_LIST(settings, optional, .help = "those of `columns` that the rows may lack"),
    OPTION_LIST(settings, drop, .help = "the columns to leave out"),
    OPTION_MAP(settings, rename, .help = "new names, as `old: new`"),
    {0},
};

static status check(const outline *self) {
    const settings *with = self->settings;
    if (with->columns.count > 0 && with->drop.count > 0)
        return refuse("give `columns` or `drop`, not both");
    for (int at = 0; at < with->optional.count; at++)
        if (text_position(with->columns.values, with->optional.values[at]) < 0)
            return refuse("'%s' is optional but not among `columns`", with->optional.values[at]);
    for (int at = 0; at < with->rename.count; at++) {
        const char *name = with->rename.keys[at];
        if (!*with->rename.values[at])
            return refuse("the new name of '%s' is empty", name);
        bool unlisted = with->columns.count > 0 && text_position(with->columns.values, name) < 0;
        if (unlisted || text_position(with->drop.values, name) >= 0)
            return refuse("'%s' is renamed but not kept; `columns` and `drop` take the old names",
                          name);
    }
    return OK;
}

static status require_all(const table *rows, const char *const *names, int count) {
    column *found;
    for (int at = 0; at < count; at++)
        TRY(table_require(rows, names[at], &found));
    return OK;
}

static status add_renamed(const settings *with, const table *rows, const char *old_name,
                          table *chosen) {
    column *source;
    TRY(table_require(rows, old_name, &source));
    const char *new_name = text_map_get(&with->rename, old_name);
    const char *name = new_name ? new_name : old_name;
    if (table_find(chosen, name))
        return refuse("two columns would be named '%s'", name);
    column *added = table_share(chosen, name, source);
    /* Later stages read these two as numbers, while plain columns arrive as text. */
    if (added->type != COLUMN_NUMBER && new_name && (same(name, "rating") || same(name, "count")))
        return column_make_numbers(chosen, added);
    return OK;
}

/* A model that trained on events without their marks would count them twice when it is served. */
static void keep_marks(const table *rows, table *chosen) {
    column *marks = recorded_marks(rows);
    if (marks && table_find(chosen, "user") && table_find(chosen, "item") &&
        !table_find(chosen, RECORDED_COLUMN))
        table_share(chosen, RECORDED_COLUMN, marks);
}

static status choose(const settings *with, const table *rows, table *chosen) {
    TRY(require_all(rows, with->drop.values, with->drop.count));
    TRY(require_all(rows, with->rename.keys, with->rename.count));
    table_resize(chosen, rows->rows);
    for (int at = 0; at < with->columns.count; at++) {
        const char *name = with->columns.values[at];
        bool optional = text_position(with->optional.values, name) >= 0;
        if (!optional || table_find(rows, name))
            TRY(add_renamed(with, rows, name, chosen));
    }
    for (int at = 0; at < rows->width && with->columns.count == 0; at++) {
        const char *name = rows->columns[at]->name;
        if (text_position(with->drop.values, name) < 0)
            TRY(add_renamed(with, rows, name, chosen));
    }
    if (with->columns.count > 0 && text_position(with->columns.values, RECORDED_COLUMN) < 0)
        keep_marks(rows, chosen);
    return chosen->width > 0 ? OK : refuse("every column is dropped");
}

static status run(stage *self) {
    for (;;) {
        table *batch;
        TRY(stage_next(self, "rows", &batch));
        if (!batch)
            return OK;
        SCRATCH(scratch);
        table *chosen = table_new(scratch);
        TRY(choose(stage_settings(self), batch, chosen));
        TRY(stage_emit(self, "rows", chosen));
    }
}

const filter clean_select = {
    .name = "clean.select",
    .summary = "Choose, order and rename columns",
    .details = "`columns` and `drop` take the names from before renaming. A column renamed to "
               "`rating` or `count` becomes numbers. The column `recorded` of ingest.sqlite stays "
               "with `user` and `item`, unless `drop` names it.",
    .inputs = PORTS({"rows", "table", "any rows"}),
    .outputs = PORTS({"rows", "table", "the same rows, with the chosen columns"}),
    .options = options,
    .check = check,
    .run = run,
    .sharing = SHARED_BY_BATCH(),
};
