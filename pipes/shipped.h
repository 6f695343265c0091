/* The files that come with Sluice. They are found from the binary's own place, so an installation
 * may be moved. */
#pragma once

#include "pipes/arena.h"

/* Where a file or folder of the sources, such as "pipelines", is for this binary. NULL if it is not
 * there. */
const char *shipped_path(arena *memory, const char *name);
