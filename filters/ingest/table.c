/* ingest.table: read tables, adjacency lists and JSON Lines as people save them. */
#include "filters/ingest/reader/account.h"
#include "filters/ingest/reader/relay.h"
#include "filters/ingest/reader/survey.h"

typedef reader_settings settings;

static const option options[] = {
    OPTION_INPUTS(settings, path, .required = true,
                  .help = "one or more files, plain, gzip or zstd; - is standard input"),
    OPTION_CHOICE(settings, format, "auto", .choices = NAMES("auto", "table", "adjacency", "jsonl"),
                  .help = "a line of an adjacency list is a user, then their items"),
    OPTION_CHOICE(settings, as, "interactions",
                  .choices = NAMES("interactions", "items", "users", "table"),
                  .help = "what a row describes, which decides the columns to look for"),
    OPTION_MAP(settings, columns,
               .help = "for each name to emit, a column's name or position from 1; none leaves "
                       "out a role"),
    OPTION_LIST(settings, keep,
                .help = "further columns to carry along, or all, or none; by default none for "
                        "interactions and all otherwise"),
    OPTION_MAP(settings, types,
               .help = "for a further column: text (the default), integer, number or time"),
    OPTION_TEXT(settings, catalogue, "item",
                .help = "what the item ids name, such as book, where a pipeline has several kinds"),
    OPTION_TEXT(settings, separator, NULL,
                .help = "the text between cells, or tab, or space; found unaided if unset"),
    OPTION_CHOICE(settings, header, "auto", .choices = NAMES("auto", "true", "false"),
                  .help = "whether a row names the columns"),
    OPTION_FLAG(settings, quotes, true, .help = "whether double quotes may enclose a cell"),
    OPTION_TEXT(settings, encoding, NULL,
                .help = "the files' encoding if it is not UTF-8, such as CP1252, CP949 or UTF-16"),
    OPTION_TEXT(settings, decimal, NULL,
                .help = "the decimal mark, '.' or ','; found unaided if unset"),
    OPTION_CHOICE(settings, date_order, "auto", .choices = NAMES("auto", "dmy", "mdy", "ymd"),
                  .help = "the order of day, month and year in a date such as 01/02/03"),
    OPTION_CHOICE(settings, time_unit, "auto",
                  .choices = NAMES("auto", "yyyymmdd", "seconds", "milliseconds", "microseconds",
                                   "nanoseconds", "spreadsheet"),
                  .help = "what a time that is written as a number stands for"),
    OPTION_LIST(settings, missing,
                .help = "cells that mean missing in any column, ids included, besides empty ones"),
    OPTION_CHOICE(settings, returns, "drop", .choices = NAMES("drop", "keep"),
                  .help = "what becomes of interactions whose count is 0 or less"),
    {0},
};

static status check(const outline *self) {
    const settings *with = self->settings;
    if (with->decimal && !same(with->decimal, ".") && !same(with->decimal, ","))
        return refuse("decimal must be '.' or ',', not '%s'", with->decimal);
    if (with->separator && (!*with->separator || strpbrk(with->separator, "\"\r\n")))
        return refuse("separator cannot be empty, or hold a quote or a line end");
    int from_input = 0;
    for (int each = 0; each < with->path.count; each++)
        from_input += same(with->path.values[each], "-");
    if (from_input > 1)
        return refuse("path names standard input twice");
    return fields_check_options(with);
}

/* Gives `pattern` the first file's columns. */
static void add_columns(table *pattern, const recipe *how) {
    const char **names = NEW(pattern->memory, const char *, how->fields.count + 1);
    for (int each = 0; each < how->fields.count; each++) {
        const field *source = &how->fields.each[each];
        const char *name = names[each] = text_from(pattern->memory, span_of(source->name));
        const char *space = same(name, "user")   ? "user"
                            : same(name, "item") ? how->with->catalogue
                                                 : "";
        table_add(pattern, name, source->type,
                  source->type == COLUMN_TEXT ? dictionary_new(pattern->memory, space) : NULL);
    }
    report_fact("columns", "%s", text_join(pattern->memory, names, ","));
}

static status read_file(stage *self, const char *path, table *pattern, row_tally *tally,
                        int64_t *emitted) {
    SCRATCH(scratch);
    recipe how = {stage_settings(self)};
    TRY(tape_open(scratch, path, &how.source));
    const char *name = tape_name(how.source);
    TRY(layout_find(scratch, how.source, how.with, &how.form));
    TRY_AT(fields_choose(scratch, &how.form, how.with, &how.fields), "%s", name);
    if (pattern->width == 0)
        add_columns(pattern, &how);
    TRY_AT(fields_match(scratch, &how.fields, pattern), "%s", name);
    TRY(survey_values(&how));
    account_for_file(&how);
    return relay_rows(self, &how, pattern, tally, emitted);
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    table *pattern = table_new(stage_arena(self));
    row_tally tally = {0};
    int64_t emitted = 0;
    for (int each = 0; each < with->path.count; each++)
        TRY(read_file(self, with->path.values[each], pattern, &tally, &emitted));
    account_for_rows(&tally);
    if (emitted == 0)
        return refuse("%s: no row is left, for each lacks an id or is a return",
                      text_join(stage_arena(self), with->path.values, ", "));
    return OK;
}

const filter ingest_table = {
    .name = "ingest.table",
    .summary = "Read CSV, TSV and the like, adjacency lists or JSON Lines",
    .details = "The columns for the roles user, item, rating, count and time (and an item's name) "
               "are found from their usual names, or by position where there is no header, and "
               "are emitted under the role's name. The separator, decimal mark and date order are "
               "settled once per file and reported; where a file has two readings it is refused, "
               "with the option that decides. Ids are text: 007 and 7 differ. Rows without an id "
               "are dropped and counted. Several files are read in turn and matched by column "
               "name. See docs/reading.md.",
    .outputs = PORTS({"rows", "table", "the rows of all the files, in order"}),
    .options = options,
    .check = check,
    .run = run,
};
