/* features.columns: a table's number columns as dense vectors. */

#include "filters/ingest/reader/roles.h"
#include "filters/math/codes.h"
#include "pipes/sharing.h"

typedef struct {
    const char *id;
    text_list columns;
} settings;

static const option options[] = {
    OPTION_TEXT(settings, id, NULL,
                .help = "the column that names each row; by default `id`, a user or an item, and "
                        "failing those the row's number"),
    OPTION_LIST(settings, columns, .help = "the features; by default every other column"),
    {0},
};

/* NULL if no column seems to name the rows. */
static column *usual_id(const table *batch) {
    for (const char *const *name = NAMES("id", "user", "item"); *name; name++)
        for (int at = 0; at < batch->width; at++)
            if (names_alike(span_of(*name), span_of(batch->columns[at]->name)))
                return batch->columns[at];
    span first = span_of(batch->columns[0]->name);
    bool names_rows = role_fit(ROLE_USER, AS_USERS, first) || role_fit(ROLE_ITEM, AS_ITEMS, first);
    return names_rows ? batch->columns[0] : NULL;
}

static status add_ids(const settings *with, const table *batch, int64_t before, table *vectors,
                      column **source) {
    *source = usual_id(batch);
    if (with->id)
        TRY(table_require(batch, with->id, source));
    if (before == 0 && !with->id)
        report_note("the ids are from %s", *source ? (*source)->name : "the rows' numbers");
    column numbers = {.name = "id", .type = COLUMN_INTEGER};
    numbers.integers = NEW(vectors->memory, int64_t, *source ? 0 : batch->rows);
    for (int64_t row = 0; !*source && row < batch->rows; row++)
        numbers.integers[row] = before + row + 1;
    table_share(vectors, "id",
                column_as_text(vectors->memory, *source ? *source : &numbers, batch->rows));
    return OK;
}

static status add_feature(table *vectors, const column *source) {
    if (same(source->name, "id") || same(source->name, "feature"))
        return refuse("a feature cannot be called '%s'; rename it with clean.select", source->name);
    column *added = table_share(vectors, source->name, source);
    if (added->type != COLUMN_NUMBER && column_make_numbers(vectors, added) != OK) {
        SCRATCH(scratch);
        return refuse(
            "%s; name the features in `columns`, or have the reader parse this one with `types`",
            text_from(scratch, span_of(error_message())));
    }
    return OK;
}

static status emit_batch(stage *self, const table *batch, int64_t before) {
    SCRATCH(scratch);
    const settings *with = stage_settings(self);
    table *vectors = table_new(scratch);
    table_resize(vectors, batch->rows);
    column *source;
    TRY(add_ids(with, batch, before, vectors, &source));
    for (int at = 0; at < batch->width && !with->columns.count; at++)
        if (batch->columns[at] != source)
            TRY(add_feature(vectors, batch->columns[at]));
    for (int at = 0; at < with->columns.count; at++) {
        TRY(table_require(batch, with->columns.values[at], &source));
        TRY(add_feature(vectors, source));
    }
    if (vectors->width == 1)
        return refuse("the rows have no column beside their ids");
    return stage_emit(self, "rows", vectors);
}

static status run(stage *self) {
    for (int64_t before = 0;;) {
        table *batch;
        TRY(stage_next(self, "rows", &batch));
        if (!batch)
            return OK;
        TRY(emit_batch(self, batch, before));
        before += batch->rows;
    }
}

const filter features_columns = {
    .name = "features.columns",
    .summary = "Take a table's number columns as dense vectors",
    .details = "Text must spell numbers, and a time counts as its seconds since 1970. Columns of "
               "unlike units want features.scale afterwards.",
    .inputs = PORTS({"rows", "table", "a row for each id"}),
    .outputs = PORTS({"rows", "features", "a dense vector for each"}),
    .options = options,
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
