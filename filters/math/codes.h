/* Columns as text or as numbers, and codes across dictionaries. */
#pragma once

#include "pipes/table.h"

/* A value that is not missing, as it would be written. digits: [LONGEST_DIGITS] */
span cell_as_text(const column *source, int64_t row, char *digits);
/* The column itself if it is text; otherwise its values as they would be written. */
const column *column_as_text(arena *memory, const column *source, int64_t rows);

/* Turns a column of `rows` into numbers that the table owns, and may change. */
status column_make_numbers(table *rows, column *values);

/* [count]: a hash of each word, to tell ids apart whatever their codes. */
uint64_t *dictionary_hashes(arena *memory, const dictionary *words, uint64_t seed);

/* Gives each id of a stream's column a number from 0 to below 1, by its hash; a missing id has 0.
 * Start it as `{.memory = ..., .seed = ..., .least = ..., .end = ...}`. */
typedef struct {
    arena *memory;
    uint64_t seed;
    double least, end;
    uint8_t *drawn; /* [count]: at an id's code + 1, whether its number is in least .. end) */
    int32_t count;
} id_lottery;

/* A copy of the rows of a batch whose ids are drawn. */
table *id_lottery_rows(arena *memory, id_lottery *self, const table *batch, const column *ids);

/* Turns codes of `from` into codes of `to`. A word that `to` lacks is added to it with `add`, and
 * becomes NO_CODE without. codes: [rows] */
void codes_translate(int32_t *codes, int64_t rows, const dictionary *from, dictionary *to,
                     bool add);

/* Adds the words of `more` that `self` lacks, in the order of their ids. */
void ids_add_in_order(dictionary *self, const dictionary *more);
/* A copy, in the order of the ids. */
dictionary *ids_in_order(arena *memory, const dictionary *words);

/* [from->count]: each word's code in `to`, or NO_CODE. */
int32_t *codes_in(arena *memory, const dictionary *from, dictionary *to);

/* [count]: codes of `from` as codes of `to`, with NO_CODE for the words that it lacks. */
int32_t *codes_copy_to(arena *memory, const int32_t *codes, int64_t count, const dictionary *from,
                       dictionary *to);

/* Refuses text columns of two inputs whose ids name different kinds of thing. */
status codes_require_space(const column *left, const char *left_input, const column *right,
                           const char *right_input);
