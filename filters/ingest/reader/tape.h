/* The raw bytes of a file or a pipe, which can be read again from the start. */
#pragma once

#include "pipes/text.h"

typedef struct tape tape;

/* "-" is standard input. The arena closes the file. `label` may be NULL. */
status tape_open(arena *memory, const char *path, const char *label, tape **opened);
/* What messages call it. */
const char *tape_name(const tape *self);
/* A pipe's bytes are kept in a temporary file, until a pass says that it is the `last`. */
status tape_rewind(tape *self, bool last);
/* Gives fewer than `room` bytes only at the end. */
status tape_read(tape *self, void *bytes, size_t room, size_t *got);
/* Reports how far the pass has come, if the size is known. */
void tape_report_progress(const tape *self);
