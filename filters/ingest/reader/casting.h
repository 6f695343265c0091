/* Finds a file's columns by name or position, and which of them plays each role. */
#pragma once

#include "filters/ingest/reader/layout.h"
#include "filters/ingest/reader/roles.h"

enum { NOWHERE = -1 };

typedef struct {
    arena *memory;
    const layout *form;
    const reader_settings *with;
    const char **names; /* [width], then NULL: the header's, or column_1 and so on */
    bool *taken;        /* [width] */
    int roles[ROLES];   /* positions, or NOWHERE */
} casting;

/* Goes by the option `columns`, and then by the usual names or places. Refuses to guess between two
 * columns, or to go without a role that the rows need. */
status casting_settle(arena *memory, const layout *form, const reader_settings *with,
                      casting *self);
/* Gives a further role to the free column whose name suits it best, if there is one. */
status casting_seek(casting *self, role part);
/* A name as written comes first, then a position, then a name in any case and spacing. */
status casting_find(const casting *self, const char *wanted, int *position);
/* The columns, as a message may list them. */
const char *casting_names(const casting *self);
