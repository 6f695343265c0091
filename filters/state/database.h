/* The serving database: one SQLite file of events, accounts and tokens. It is a stored format.
 *
 * Any thread may use it. Writes take turns, and are on the disk when they return; reads do not
 * wait for them. */
#pragma once

#include "pipes/text.h"

#include <sqlite3.h>

#define STATE_DATABASE "serving.db" /* its name in a server's folder of state */

typedef struct database database;

/* Makes the file if need be, for its owner alone. It closes with the arena. */
status database_open(arena *memory, const char *path, database **opened);
/* Refuses a file that is not a serving database, or is of a newer format. */
status database_check_format(sqlite3 *link);

/* A parameter, or a value of a result. `type` is one of SQLite's; 0 ends a list. */
typedef struct {
    int type;
    span text;
    int64_t integer;
    double real; /* NaN stands for NULL, both ways */
} sql_value;

#define SQL_TEXT(words) ((sql_value){SQLITE_TEXT, .text = (words)})
#define SQL_INTEGER(number) ((sql_value){SQLITE_INTEGER, .integer = (number)})
#define SQL_REAL(number) ((sql_value){SQLITE_FLOAT, .real = (number)})
#define WITH(...) ((const sql_value[]){__VA_ARGS__, {0}})

/* Start it as `{memory}`. */
typedef struct {
    arena *memory;
    int32_t count;
    int width;
    sql_value *values; /* [count, width] */
} sql_rows;

static inline const sql_value *sql_row(const sql_rows *self, int32_t row) {
    return self->values + (size_t)row * (size_t)self->width;
}

/* `sql` must be a literal, as its address finds the prepared statement. `given` and `found` may
 * be NULL. Only database_write sees what an open transaction has changed. */
status database_read(database *self, const char *sql, const sql_value *given, sql_rows *found);
status database_write(database *self, const char *sql, const sql_value *given, sql_rows *found);
/* Keeps all that `work` writes if it gives OK, and otherwise none of it. */
status database_transact(database *self, status (*work)(void *job), void *job);
/* Empties the write-ahead log, which still holds copies of deleted rows. It gives up soon if a long
 * reader, such as a training run, is in the way. */
void database_scrub(database *self);
