/* Finds a table's header among titles, comments and data. */
#pragma once

#include "filters/ingest/reader/grid.h"
#include "filters/ingest/reader/settings.h"

typedef enum { START_DATA, START_HEADER, START_UNCLEAR } start_kind;

typedef struct {
    int32_t row; /* the header, or the first row of data */
    start_kind kind;
    int known_names; /* in that row: the usual names, and those that the options mention */
} table_start;

/* The width that most rows have, and how many rows have it. */
int usual_width(const grid *sample, int32_t *rows);
/* The sample has at least one row. */
table_start header_find(const grid *sample, const reader_settings *with);
