/* Rows gathered by their keys, in linear time and without hashing text. */
#pragma once

#include "pipes/table.h"

/* Group g holds rows[starts[g] .. starts[g + 1]), in their order in the table. */
typedef struct {
    int32_t count;
    int32_t largest; /* the most rows that any group has */
    int32_t *starts; /* [count + 1] */
    int32_t *rows;
} groups;

/* Groups number rows in 32 bits; this refuses a table with more. */
status groups_require(const table *rows);

/* A group for each code from 0 to count - 1. Rows with NO_CODE are in none. codes: [rows] */
groups groups_by_code(arena *memory, const int32_t *codes, int64_t rows, int32_t count);

/* One group of every row. */
groups groups_of_all(arena *memory, int64_t rows);

/* [rows]: for each row, the first row of its group that has the same code, which is below `count`.
 * NO_CODE for a row that is in no group or has no code. */
int32_t *groups_first_alike(arena *memory, const groups *self, const int32_t *codes, int64_t rows,
                            int32_t count);

/* A group for each distinct combination of the columns' values, in order of first appearance.
 * Rows that miss one of the values are in none. keys: [width], at least one. */
groups groups_by_columns(arena *memory, const column *const *keys, int width, int64_t rows);

/* [count]: for each group, the first row that holds its most frequent value, or NO_CODE if it has
 * no value. Of equally frequent values, the first to appear wins. */
int32_t *groups_modes(arena *memory, const groups *self, const column *values, int64_t rows);
