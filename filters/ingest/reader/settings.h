/* What the user asks of the reader: the options of ingest.table. */
#pragma once

#include "filters/ingest/reader/values.h"
#include "filters/math/dates.h"
#include "pipes/option.h"
#include "pipes/table.h"

enum { MOST_EXCLUSIONS = 64 };

typedef enum { FORMAT_AUTO, FORMAT_TABLE, FORMAT_ADJACENCY, FORMAT_JSON_LINES } file_format;
typedef enum { AS_INTERACTIONS, AS_ITEMS, AS_USERS, AS_TABLE } row_meaning;
typedef enum { HEADER_AUTO, HEADER_PRESENT, HEADER_ABSENT } header_choice;
typedef enum { RETURNS_DROP, RETURNS_KEEP } returns_choice;

typedef struct {
    text_list path;
    file_format format;
    row_meaning as;
    text_map columns;
    text_map optional;
    text_list keep;
    text_map types;
    const char *catalogue;
    const char *separator;
    header_choice header;
    bool quotes;
    const char *encoding;
    text_map encodings;
    const char *decimal;
    date_order date_order;
    time_unit time_unit;
    text_list missing;
    returns_choice returns;
    text_list drop;

    /* These two are not options, and are NULL for ingest.table. */
    const char *label; /* what messages call the file */
    /* The table that a program made this text from. Columns of the same name keep their type and
     * id space, a header is the first line, and there may be no rows. */
    const table *like;
} reader_settings;
