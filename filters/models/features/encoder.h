/* Raw columns as the inputs of a network, learned from one table and applied to any.
 *
 *   a number or a time   less its mean, over its deviation; a missing one is the median. If
 *                        training had gaps in the column, a further feature marks them.
 *   text                 a feature for each category; an unknown or missing one sets none
 *
 * As with a fitted step (step.h), what is learned is saved first and applied from there. */
#pragma once

#include "pipes/parts.h"
#include "pipes/table.h"

/* The commonest categories are kept. One that a single row has would only name that row. */
enum { MOST_CATEGORIES = 100, FEWEST_OF_CATEGORY = 2 };

typedef struct {
    int32_t first; /* its features are first .. first + width) */
    int32_t width;
    double median;
    double mean;
    double deviation;
} encoded_column;

typedef struct {
    table *layout; /* no rows, and the columns; the words of a text column are its categories */
    encoded_column *columns; /* [layout->width] */
    int32_t width;
} encoder;

/* Learns from every column of `rows`, of which there may be none. Notes what it had to fill in, of
 * rows that it calls `what`, such as "users". `memory` must last as long as `saved`. */
status encoder_fit(arena *memory, const table *rows, const char *what, parts *saved);
status encoder_load(arena *memory, const parts *saved, encoder *loaded);

/* Both may be called from several threads. */

/* Writes the features of the column at `position` from one cell. `source` is text if that column
 * is, and otherwise not; NULL stands for a missing value. features: [self->width] */
void encoder_write(const encoder *self, int position, const column *source, int64_t row,
                   float *features);
/* Writes whole rows. A column that `rows` lacks is missing. features: [rows->rows, self->width] */
void encoder_apply(const encoder *self, const table *rows, float *features);
