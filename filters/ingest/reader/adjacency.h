/* Recognises adjacency lists, in which a line is a user and then their items. */
#pragma once

#include "filters/ingest/reader/header.h"

/* For first lines without a known header. FORMAT_AUTO says that they could be either. */
file_format adjacency_or_table(const grid *sample, table_start start, bool spaced);
/* The first row below any comments and header. */
int32_t adjacency_first_row(const grid *sample, const reader_settings *with);
