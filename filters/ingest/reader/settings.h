/* What the user asks of the reader: the options of ingest.table. */
#pragma once

#include "filters/ingest/dates.h"
#include "filters/ingest/reader/values.h"
#include "pipes/option.h"

typedef enum { FORMAT_AUTO, FORMAT_TABLE, FORMAT_ADJACENCY, FORMAT_JSONL } file_format;
typedef enum { AS_INTERACTIONS, AS_ITEMS, AS_USERS, AS_TABLE } row_meaning;
typedef enum { HEADER_AUTO, HEADER_PRESENT, HEADER_ABSENT } header_choice;
typedef enum { RETURNS_DROP, RETURNS_KEEP } returns_choice;

typedef struct {
    text_list path;
    file_format format;
    row_meaning as;
    text_map columns;
    text_list keep;
    text_map types;
    const char *catalogue;
    const char *separator;
    header_choice header;
    bool quotes;
    const char *encoding;
    const char *decimal;
    date_order date_order;
    time_unit time_unit;
    text_list missing;
    returns_choice returns;
} reader_settings;
