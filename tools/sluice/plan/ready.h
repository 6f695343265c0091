/* The pipelines that come with Sluice. */
#pragma once

#include "pipes/option.h"

/* NULL if this binary stands alone. */
const char *ready_folder(arena *memory);
/* In order, without ".yaml". */
text_list ready_names(arena *memory);
/* Refuses an unknown name, with a suggestion. */
status ready_find(arena *memory, const char *name, const char **path);

/* `*path` is the file that `written` names. If there is none, and `written` is the bare name of a
 * ready pipeline, it becomes that one's. A name with a slash or an ending is never replaced, so
 * that a run from the wrong folder cannot pass for a run of the user's own file. */
status ready_stand_in(arena *memory, const char *written, const char **path);
