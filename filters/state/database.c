#include "filters/state/database.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    APPLICATION_ID = 0x536c6365, /* "Slce" */
    FORMAT = 1,
    READERS = 4,
    PATIENCE_MILLISECONDS = 5000,
    SCRUB_MILLISECONDS = 50,
};

/* Times are microseconds since 1970 in UTC. */
static const char schema[] =
    "BEGIN;"
    "CREATE TABLE events (user TEXT NOT NULL, id TEXT NOT NULL, item TEXT NOT NULL, value REAL,"
    "  time INTEGER NOT NULL, PRIMARY KEY (user, id)) WITHOUT ROWID;"
    "CREATE TABLE accounts (name TEXT PRIMARY KEY, user TEXT NOT NULL UNIQUE,"
    "  password_hash TEXT NOT NULL, created INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE tokens (hash TEXT PRIMARY KEY, user TEXT NOT NULL, expires INTEGER NOT NULL)"
    "  WITHOUT ROWID;"
    "CREATE INDEX tokens_by_user ON tokens (user, expires);"
    "CREATE INDEX tokens_by_expiry ON tokens (expires);"
    "PRAGMA application_id = %d; PRAGMA user_version = %d;"
    "COMMIT;";

typedef struct {
    const char *sql;
    sqlite3_stmt *statement;
} prepared;

typedef struct {
    pthread_mutex_t turn; /* recursive, so that a transaction can hold it */
    sqlite3 *link;
    arena *memory;
    prepared *known;
    int count;
} connection;

struct database {
    connection writer;
    connection readers[READERS];
};

static status trouble(sqlite3 *link) {
    /* SQLite says only "disk I/O error" for some of the system's causes. */
    int cause = sqlite3_errcode(link) == SQLITE_IOERR ? sqlite3_system_errno(link) : 0;
    return fail("the database %s failed: %s", sqlite3_db_filename(link, "main"),
                cause ? strerror(cause) : sqlite3_errmsg(link));
}

static status execute(sqlite3 *link, const char *sql) {
    return sqlite3_exec(link, sql, NULL, NULL, NULL) == SQLITE_OK ? OK : trouble(link);
}

static status number_from(sqlite3 *link, const char *sql, int *number) {
    sqlite3_stmt *statement = NULL;
    bool read = sqlite3_prepare_v2(link, sql, -1, &statement, NULL) == SQLITE_OK &&
                sqlite3_step(statement) == SQLITE_ROW;
    *number = read ? sqlite3_column_int(statement, 0) : 0;
    status result = read ? OK : refuse("%s", sqlite3_errmsg(link));
    sqlite3_finalize(statement);
    return result;
}

status database_check_format(sqlite3 *link) {
    int application;
    int format;
    TRY(number_from(link, "PRAGMA application_id", &application));
    TRY(number_from(link, "PRAGMA user_version", &format));
    if (application != APPLICATION_ID)
        return refuse("it is not a database that `sluice serve` made");
    if (format > FORMAT)
        return refuse("its format is %d, and this Sluice reads up to %d; upgrade Sluice", format,
                      FORMAT);
    return OK;
}

static void disconnect(void *thing) {
    connection *self = thing;
    for (sqlite3_stmt *each; self->link && (each = sqlite3_next_stmt(self->link, NULL));)
        sqlite3_finalize(each);
    sqlite3_close(self->link);
}

static status connect_to(arena *memory, const char *path, int mode, connection *self) {
    *self = (connection){PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, .memory = arena_new(memory)};
    arena_defer(memory, disconnect, self);
    if (sqlite3_open_v2(path, &self->link, mode | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return refuse("%s", sqlite3_errmsg(self->link));
    sqlite3_busy_timeout(self->link, PATIENCE_MILLISECONDS);
    return OK;
}

/* SQLite gives its other files the mode of this one. */
static status make_private(const char *path) {
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0)
        close(file);
    else if (errno != EEXIST || chmod(path, S_IRUSR | S_IWUSR) != 0)
        return refuse("%m");
    return OK;
}

static status set_up(arena *memory, const char *path, database *self) {
    TRY(make_private(path));
    TRY(connect_to(memory, path, SQLITE_OPEN_READWRITE, &self->writer));
    sqlite3 *link = self->writer.link;
    int tables;
    TRY(number_from(link, "SELECT count(*) FROM sqlite_master", &tables));
    if (tables == 0)
        TRY(execute(link, text_format(memory, schema, APPLICATION_ID, FORMAT)));
    TRY(database_check_format(link));
    TRY(execute(link, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                      "PRAGMA secure_delete = ON"));
    for (int each = 0; each < READERS; each++)
        TRY(connect_to(memory, path, SQLITE_OPEN_READONLY, &self->readers[each]));
    return OK;
}

status database_open(arena *memory, const char *path, database **opened) {
    *opened = NEW(memory, database, 1);
    status outcome = set_up(memory, path, *opened);
    if (outcome == REFUSED)
        error_prefix("%s", path);
    return outcome;
}

static sqlite3_stmt *statement_for(connection *self, const char *sql) {
    for (int each = 0; each < self->count; each++)
        if (self->known[each].sql == sql)
            return self->known[each].statement;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(self->link, sql, -1, &statement, NULL) == SQLITE_OK)
        PUSH(self->memory, self->known, self->count) = (prepared){sql, statement};
    return statement;
}

static void bind_all(sqlite3_stmt *statement, const sql_value *given) {
    for (int at = 1; given && given->type; at++, given++) {
        if (given->type == SQLITE_TEXT)
            sqlite3_bind_text(statement, at, given->text.length ? given->text.start : "",
                              (int)given->text.length, SQLITE_STATIC);
        else if (given->type == SQLITE_INTEGER)
            sqlite3_bind_int64(statement, at, given->integer);
        else
            sqlite3_bind_double(statement, at, given->real);
    }
}

static void keep_row(sqlite3_stmt *statement, sql_rows *found) {
    found->width = sqlite3_column_count(statement);
    size_t first = (size_t)found->count++ * (size_t)found->width;
    found->values = arena_reserve(found->memory, found->values, first + (size_t)found->width,
                                  sizeof(sql_value));
    for (int at = 0; at < found->width; at++) {
        sql_value *value = &found->values[first + at];
        *value = (sql_value){sqlite3_column_type(statement, at), .real = NAN};
        if (value->type == SQLITE_TEXT) {
            span text = {(const char *)sqlite3_column_text(statement, at)};
            text.length = (size_t)sqlite3_column_bytes(statement, at);
            value->text = (span){text_from(found->memory, text), text.length};
        } else if (value->type != SQLITE_NULL) {
            value->integer = sqlite3_column_int64(statement, at);
            value->real = sqlite3_column_double(statement, at);
        }
    }
}

static status run(connection *self, const char *sql, const sql_value *given, sql_rows *found) {
    pthread_mutex_lock(&self->turn);
    sqlite3_stmt *statement = statement_for(self, sql);
    int step = SQLITE_ERROR;
    if (statement) {
        bind_all(statement, given);
        while ((step = sqlite3_step(statement)) == SQLITE_ROW)
            if (found)
                keep_row(statement, found);
    }
    status result = step == SQLITE_DONE ? OK : trouble(self->link);
    sqlite3_reset(statement);
    pthread_mutex_unlock(&self->turn);
    return result;
}

status database_read(database *self, const char *sql, const sql_value *given, sql_rows *found) {
    static atomic_uint threads;
    static _Thread_local unsigned own;
    own = own ? own : ++threads;
    return run(&self->readers[own % READERS], sql, given, found);
}

status database_write(database *self, const char *sql, const sql_value *given, sql_rows *found) {
    return run(&self->writer, sql, given, found);
}

status database_transact(database *self, status (*work)(void *job), void *job) {
    connection *writer = &self->writer;
    pthread_mutex_lock(&writer->turn);
    status result = execute(writer->link, "BEGIN IMMEDIATE");
    result = result == OK ? work(job) : result;
    result = result == OK ? execute(writer->link, "COMMIT") : result;
    if (result != OK)
        sqlite3_exec(writer->link, "ROLLBACK", NULL, NULL, NULL);
    pthread_mutex_unlock(&writer->turn);
    return result;
}

void database_scrub(database *self) {
    connection *writer = &self->writer;
    pthread_mutex_lock(&writer->turn);
    sqlite3_busy_timeout(writer->link, SCRUB_MILLISECONDS);
    sqlite3_wal_checkpoint_v2(writer->link, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(writer->link, PATIENCE_MILLISECONDS);
    pthread_mutex_unlock(&writer->turn);
}
