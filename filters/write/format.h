/* Tables as text: CSV, TSV or JSON Lines.
 *
 * Numbers take the fewest digits that read back the same, and times are ISO 8601. A missing value
 * is an empty cell, or null in JSON; empty text is "". */
#pragma once

#include "pipes/table.h"

#include <stdio.h>

typedef enum { FORMAT_CSV, FORMAT_TSV, FORMAT_JSONL } text_form;

/* "csv", "tsv", "jsonl", NULL */
extern const char *const text_form_names[];

typedef struct formatter formatter;

/* With `guard`, a CSV or TSV cell that a spreadsheet would run gets a leading apostrophe.
 * Leave it off when a program reads the text. The file stays the caller's; `name` is what
 * cannot_write calls it. */
formatter *formatter_new(arena *memory, FILE *file, const char *name, text_form form, bool guard);

/* Writes the rows, after the header on the first call. Every call must bring the same columns,
 * with any dictionaries. Fails if the file cannot be written. */
status formatter_write(formatter *self, const table *rows);

/* Fills the empty table `shown` with a column `round`, unless `key` is "", and then the named
 * columns of `batch`: all of them if `names` is NULL. */
status format_arrange(const char *const *names, const char *key, const table *batch, table *shown);

enum { LONGEST_ESCAPE = 6 }; /* \u001f */

/* Writes a JSON string, and gives its end. It needs LONGEST_ESCAPE bytes for each of the word's,
 * and two for the quotes. */
char *format_json_text(char *to, span word);
