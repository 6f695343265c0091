/* Files that are read a line at a time. */
#pragma once

#include "pipes/cut.h"

/* The line lasts for the call. It is UTF-8, and is not blank. */
typedef status line_taker(void *context, span line);

/* Gives `take` each line, and puts the file and the line's number before any refusal. `encoding` is
 * NULL or empty for UTF-8. */
status lines_read(const char *path, const char *encoding, line_taker *take, void *context);

/* Cuts a line at its tabs, and gives the number of fields. Empty ones at the end do not count.
 * fields: [room], empty where the line has none */
int line_fields(span line, span *fields, int room);
