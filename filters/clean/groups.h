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

/* [rows]: for each row, the first row of its group that has the same code, which is below `count`.
 * NO_CODE for a row that is in no group or has no code. */
int32_t *groups_first_alike(arena *memory, const groups *self, const int32_t *codes, int64_t rows,
                            int32_t count);

/* A group for each distinct combination of the columns' values, in order of first appearance.
 * Rows that miss one of the values are in none. keys: [width], at least one. */
groups groups_by_columns(arena *memory, const column *const *keys, int width, int64_t rows);

/* Any column as text codes: itself if it is text, or else with each value's bytes as its word. */
const column *column_coded(arena *memory, const column *source, int64_t rows);

/* [count]: a hash of each word, to tell ids apart whatever their codes. */
uint64_t *dictionary_hashes(arena *memory, const dictionary *words, uint64_t seed);

/* Turns codes of `from` into codes of `to`. A word that `to` lacks is added to it with `add`, and
 * becomes NO_CODE without. codes: [rows] */
void codes_translate(int32_t *codes, int64_t rows, const dictionary *from, dictionary *to,
                     bool add);
