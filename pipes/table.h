/* Rows, held by column. */
#pragma once

#include "pipes/dictionary.h"

typedef enum {
    COLUMN_TEXT,    /* int32 codes into a dictionary; missing is NO_CODE */
    COLUMN_INTEGER, /* int64; missing is NO_INTEGER */
    COLUMN_NUMBER,  /* double; missing is NaN */
    COLUMN_TIME,    /* int64 microseconds since 1970 in UTC; missing is NO_INTEGER */
} column_type;

#define NO_INTEGER INT64_MIN
enum { MOST_COLUMNS = 4096 };

/* "text", "integer", "number", "time", NULL */
extern const char *const column_type_names[];

typedef struct {
    const char *name;
    column_type type;
    bool single;       /* numbers computed as float, so that a writer prints no false digits */
    dictionary *words; /* for text; it may hold words that no row uses */
    union {
        void *data;
        int32_t *codes;
        int64_t *integers; /* times too */
        double *numbers;
    };
    bool borrowed; /* the data belongs to another table */
} column;

typedef struct {
    arena *memory;
    int64_t rows;
    int width;
    column **columns; /* [width] */
} table;

table *table_new(arena *memory);
/* Adds a column of zeros. Text uses `words`, or a new dictionary when that is NULL. */
column *table_add(table *self, const char *name, column_type type, dictionary *words);
/* Adds a column of another table with as many rows, without copying. */
column *table_share(table *self, const char *name, const column *source);
/* No rows, and the same columns and dictionaries. */
table *table_like(arena *memory, const table *source);
/* Some rows of `source`, without copying. */
table *table_view(arena *memory, const table *source, int64_t first, int64_t count);
/* The listed rows, copied in that order; -1 gives a row of missing values. */
table *table_take(arena *memory, const table *source, const int64_t *rows, int64_t count);
/* The rows whose mark equals `wanted`, copied. marks: [source->rows] */
table *table_where(arena *memory, const table *source, const uint8_t *marks, uint8_t wanted);

/* Sets the number of rows. Columns' data may move; the caller fills any added rows. */
void table_resize(table *self, int64_t rows);
/* Copies in the rows of a table whose columns have the same types, order and dictionaries. */
void table_append(table *self, const table *more);

/* NULL if there is no such column. */
column *table_find(const table *self, const char *name);
/* Refuses an unknown name, with a suggestion. */
status table_require(const table *self, const char *name, column **found);
/* Any column as doubles [rows]; times become seconds. Refuses text that is not a number. */
status table_numbers(arena *memory, const table *self, const column *source, double **numbers);

static inline size_t column_size(column_type type) {
    return type == COLUMN_TEXT ? sizeof(int32_t) : sizeof(int64_t);
}

bool column_missing(const column *self, int64_t row);
void column_set_missing(column *self, int64_t row);
