/* Works out from a file's first lines how it is laid out: format, separator and header. */
#pragma once

#include "filters/ingest/reader/chunks.h"
#include "filters/ingest/reader/settings.h"

typedef struct {
    file_format format; /* never FORMAT_AUTO */
    dialect marks;
    size_t skip;         /* bytes of text before the first row of data */
    int64_t lines_above; /* titles, comments and the like, above the header or the data */
    bool discreet;       /* some rows are dropped unseen, so no message may quote a broken one */
    int width;
    span *names;    /* [width]; NULL without a header */
    span *examples; /* [width]: a typical cell of each column, or an empty one */
} layout;

/* Refuses a file without rows, and one whose layout has two readings. */
status layout_find(arena *memory, tape *source, const reader_settings *with, layout *found);
/* "comma", "tab" and so on. */
const char *layout_separator_name(const layout *self);
