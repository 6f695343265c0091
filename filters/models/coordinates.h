/* Where the rows of a table are on Earth: its columns `latitude` and `longitude`, in degrees. */
#pragma once

#include "pipes/table.h"

typedef struct {
    /* [rows]. Both are NaN for a row that is nowhere; both are NULL if a column is lacking. */
    double *latitudes;
    double *longitudes;
    int64_t missing;    /* rows without one of the two */
    int64_t impossible; /* rows with what is no number, off the globe, or the placeholder 0, 0 */
    int64_t swapped;    /* those of them that would be possible the other way round */
} coordinates;

bool coordinates_possible(double north, double east);
/* The columns may be of any type. */
coordinates coordinates_read(arena *memory, const table *rows);
/* The same, and replaces the two columns by those numbers. */
coordinates coordinates_settle(arena *memory, table *rows);
/* Notes how many rows are nowhere, and why. `what` names them, such as "items". */
void coordinates_report(const coordinates *self, const char *what);
