/* A file with one id a line. */
#pragma once

#include "pipes/dictionary.h"

/* Adds each line to `ids`, without the blanks or a pair of double quotes around it. Empty lines are
 * passed over. The file may be packed, as a table may. `encoding` is as for lines_read. */
status id_list_read(const char *path, const char *encoding, dictionary *ids);
