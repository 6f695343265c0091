/* ingest.sqlite: read a server's events, or any table or query, from an SQLite file. */
#include "filters/ingest/reader/roles.h"
#include "filters/math/dates.h"
#include "filters/models/unrecorded.h"
#include "filters/state/database.h"
#include "pipes/sharing.h"

#include <math.h>

typedef struct {
    const char *path;
    const char *table;
    const char *query;
    int value;
    text_map types;
} settings;

enum { BATCH_ROWS = 1 << 14, PATIENCE_MILLISECONDS = 10000 };
enum { VALUE_AUTO, VALUE_RATING, VALUE_COUNT, VALUE_NONE };
static const char *const value_names[] = {"auto", "rating", "count", "none", NULL};

static const option options[] = {
    OPTION_INPUT(settings, path, .help = "the database; without one, only `log` is passed on"),
    OPTION_TEXT(settings, table, NULL, .help = "a table or view to read in place of the events"),
    OPTION_TEXT(settings, query, NULL,
                .help = "one statement that only reads, such as `SELECT buyer AS user, sku AS "
                        "item FROM orders`"),
    OPTION_CHOICE(settings, value, "auto", .choices = value_names,
                  .help = "the column for the events' values; auto takes the log's rating or else "
                          "its count, and rating where there is no log"),
    OPTION_MAP(settings, types,
               .help = "for a column other than user, item, rating, count and time: text (the "
                       "default), integer, number or time"),
    {0},
};

static status check(const outline *self) {
    const settings *with = self->settings;
    if (with->table && with->query)
        return refuse("give table or query, not both");
    for (int each = 0; each < with->types.count; each++)
        if (text_position(column_type_names, with->types.values[each]) < 0)
            return refuse_unknown("type", with->types.values[each], column_type_names);
    return OK;
}

static bool reads_events(const settings *with) {
    return !with->table && !with->query;
}

/* Passes the log on, and gives its columns. Its rows are marked as not recorded. */
static status pass_log(stage *self, bool marked, table **pattern) {
    for (table *batch;;) {
        SCRATCH(scratch);
        TRY(stage_next(self, "log", &batch));
        if (!batch)
            return OK;
        table *rows = table_view(scratch, batch, 0, batch->rows);
        if (marked && !table_find(rows, RECORDED_COLUMN))
            table_add(rows, RECORDED_COLUMN, COLUMN_INTEGER, NULL);
        if (!*pattern)
            *pattern = table_like(stage_arena(self), rows);
        TRY(stage_emit(self, "rows", rows));
    }
}

static const char *events_query(arena *memory, const settings *with, const table *log) {
    int value = with->value;
    if (value == VALUE_AUTO)
        value = !log || table_find(log, "rating") ? VALUE_RATING : VALUE_COUNT;
    return text_format(memory, "SELECT user, item, %s%s%s time, 1 AS %s FROM events",
                       value == VALUE_NONE ? "" : "value AS ",
                       value == VALUE_NONE ? "" : value_names[value],
                       value == VALUE_NONE ? "" : ",", RECORDED_COLUMN);
}

static void close_link(void *link) {
    sqlite3_close_v2(link);
}

static void close_statement(void *statement) {
    sqlite3_finalize(statement);
}

static status prepare(arena *memory, const settings *with, const table *log,
                      sqlite3_stmt **statement) {
    sqlite3 *link;
    int opened = sqlite3_open_v2(with->path, &link, SQLITE_OPEN_READONLY, NULL);
    arena_defer(memory, close_link, link);
    if (opened != SQLITE_OK)
        return refuse("%s", sqlite3_errmsg(link));
    sqlite3_busy_timeout(link, PATIENCE_MILLISECONDS);
    const char *sql = with->query;
    if (with->table) {
        char *quoted = sqlite3_mprintf("SELECT * FROM \"%w\"", with->table);
        arena_defer(memory, sqlite3_free, quoted);
        sql = quoted;
    } else if (!sql) {
        TRY_AT(database_check_format(link), "without `table` or `query`, it must hold events");
        sql = events_query(memory, with, log);
    }
    if (sqlite3_prepare_v2(link, sql, -1, statement, &sql) != SQLITE_OK)
        return refuse("%s", sqlite3_errmsg(link));
    arena_defer(memory, close_statement, *statement);
    sqlite3_stmt *next = NULL;
    bool alone = sqlite3_prepare_v2(link, sql, -1, &next, NULL) == SQLITE_OK && !next;
    sqlite3_finalize(next);
    if (!alone || !sqlite3_stmt_readonly(*statement) || sqlite3_column_count(*statement) == 0)
        return refuse("the query must be one statement that only reads");
    return OK;
}

static status own_columns(const settings *with, sqlite3_stmt *statement, table *rows) {
    for (int at = 0; at < sqlite3_column_count(statement); at++) {
        const char *name = text_from(rows->memory, span_of(sqlite3_column_name(statement, at)));
        if (table_find(rows, name))
            return refuse("two columns are named '%s'; rename one with AS", name);
        int part = text_position(role_names, name);
        const char *asked = text_map_get(&with->types, name);
        column_type type = same(name, RECORDED_COLUMN) ? COLUMN_INTEGER : COLUMN_TEXT;
        if (part >= 0)
            type = role_type((role)part);
        else if (asked)
            type = (column_type)text_position(column_type_names, asked);
        const char *space = part == ROLE_USER || part == ROLE_ITEM ? name : "";
        table_add(rows, name, type,
                  type == COLUMN_TEXT ? dictionary_new(rows->memory, space) : NULL);
    }
    column *found;
    for (int each = 0; each < with->types.count; each++)
        TRY_AT(table_require(rows, with->types.keys[each], &found), "types");
    return OK;
}

/* The events' times are microseconds. Elsewhere a number is seconds, as SQLite's unixepoch. */
static bool read_time(span text, bool exact, int64_t *time) {
    if (exact)
        return text_to_integer(text, time);
    double seconds;
    if (date_parse(text, ORDER_AUTO, time))
        return true;
    if (!text_to_real(text, &seconds) || fabs(seconds) > 1e11)
        return false;
    *time = llround(seconds * 1e6);
    return true;
}

static status read_cell(sqlite3_stmt *statement, int at, bool exact, column *into, int64_t row) {
    int stored = at < 0 ? SQLITE_NULL : sqlite3_column_type(statement, at);
    column_set_missing(into, row);
    if (stored == SQLITE_NULL)
        return OK;
    if (into->type == COLUMN_NUMBER && stored == SQLITE_FLOAT &&
        isfinite(into->numbers[row] = sqlite3_column_double(statement, at)))
        return OK;
    span text = {(const char *)sqlite3_column_text(statement, at)};
    text.length = (size_t)sqlite3_column_bytes(statement, at);
    if (text.length == 0)
        return OK;
    if (stored == SQLITE_BLOB || text.length > LONGEST_WORD || !span_is_utf8(text))
        return refuse("column '%s' holds a blob, or other than UTF-8 of up to 1 MiB", into->name);
    if (into->type == COLUMN_TEXT)
        into->codes[row] = dictionary_add(into->words, text);
    else if (!(into->type == COLUMN_NUMBER    ? text_to_real(text, &into->numbers[row])
               : into->type == COLUMN_INTEGER ? text_to_integer(text, &into->integers[row])
                                              : read_time(text, exact, &into->integers[row])))
        return refuse("column '%s' holds '%.*s', which is no %s", into->name, SHOW(text),
                      column_type_names[into->type]);
    return OK;
}

/* [rows->width]: where the statement gives each column, or -1. */
static const int *find_sources(sqlite3_stmt *statement, const table *rows) {
    int *sources = NEW(rows->memory, int, rows->width);
    for (int each = 0; each < rows->width; each++) {
        sources[each] = -1;
        for (int at = 0; at < sqlite3_column_count(statement); at++)
            if (same(rows->columns[each]->name, sqlite3_column_name(statement, at)))
                sources[each] = at;
    }
    return sources;
}

static status emit_rows(stage *self, sqlite3_stmt *statement, table *rows) {
    bool exact = reads_events(stage_settings(self));
    const int *sources = find_sources(statement, rows);
    for (int each = 0; each < rows->width; each++) {
        const char *name = rows->columns[each]->name;
        if (sources[each] < 0 && (same(name, "user") || same(name, "item")))
            return refuse("no column is named '%s', as in the log; name one with AS", name);
    }
    int64_t total = 0;
    for (int step = SQLITE_ROW; step != SQLITE_DONE;) {
        table_resize(rows, BATCH_ROWS);
        int64_t row = 0;
        for (; row < BATCH_ROWS && (step = sqlite3_step(statement)) == SQLITE_ROW; row++, total++)
            for (int each = 0; each < rows->width; each++)
                TRY_AT(read_cell(statement, sources[each], exact, rows->columns[each], row),
                       "row %s", text_count(total + 1).text);
        if (step != SQLITE_ROW && step != SQLITE_DONE)
            return refuse("%s", sqlite3_errmsg(sqlite3_db_handle(statement)));
        table_resize(rows, row);
        TRY(stage_emit(self, "rows", rows));
    }
    report_rows("read", total, exact ? "of recorded events" : "from the database");
    return OK;
}

static status read_database(stage *self, const table *log) {
    SCRATCH(scratch);
    const settings *with = stage_settings(self);
    bool names_column = with->value == VALUE_RATING || with->value == VALUE_COUNT;
    if (log && names_column && !table_find(log, value_names[with->value]))
        return refuse("the log has no column '%s' for the events' values",
                      value_names[with->value]);
    sqlite3_stmt *statement;
    TRY(prepare(scratch, with, log, &statement));
    table *rows = table_new(stage_arena(self));
    if (!log)
        TRY(own_columns(with, statement, rows));
    for (int each = 0; log && each < log->width; each++) {
        const column *like = log->columns[each];
        table_add(rows, like->name, like->type,
                  like->words ? dictionary_new(rows->memory, like->words->space) : NULL);
    }
    return emit_rows(self, statement, rows);
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    table *log = NULL;
    if (stage_has_input(self, "log"))
        TRY(pass_log(self, with->path && reads_events(with), &log));
    else if (!with->path)
        return refuse("give a path, or connect a log");
    if (with->path)
        TRY_AT(read_database(self, log), "%s", with->path);
    return OK;
}

static bool has_no_database(const void *with) {
    return !((const settings *)with)->path;
}

const filter ingest_sqlite = {
    .name = "ingest.sqlite",
    .summary = "Read a server's events, or any table or query, from SQLite",
    .details = "It reads one moment's state, while the server goes on writing, and is never "
               "cached. Give it the original log, as `from: log`, to train on both: the "
               "database's rows then take the log's columns. Events have 1 in the column "
               "`recorded`. It must reach the train stage, so that a server counts each event "
               "once. In a table or query, "
               "the columns user, item, rating, count and time take their roles by name, and a "
               "time is a date or seconds since 1970.",
    .inputs = PORTS({"log", "table", "rows to send ahead of the database's", .optional = true}),
    .outputs = PORTS({"rows", "table", "the log's rows, then the database's"}),
    .options = options,
    .check = check,
    .run = run,
    .live = true,
    .steady = has_no_database,
    .sharing = NOT_SHARED("its rows come from one query"),
};
