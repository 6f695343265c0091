/* The program's side of the conversation in docs/wire.md. The files of this folder give a filter
 * what pipes/stage.c and pipes/report.c give it inside Sluice, by asking its host. */
#pragma once

#include "pipes/codec.h"

/* guest.c: the one socket of this process. Any thread may send. */

status guest_open(arena *memory);
/* Frames written here go to the host. One serves one thread. */
framer *guest_framer(arena *memory);
/* Waits for the next frame, which lasts until the next call. */
status guest_next(const frame **next);
/* Whether the host still reads what is sent, which it stops doing when it says `finish`. */
bool guest_is_heard(void);

/* describe.c */

status describe_filter(const filter *described);
/* Tells the cache what the results depend on, beside the program's own bytes and options. */
status describe_uses(void);

/* rounds.c */

stage *rounds_start(arena *memory, const filter *described);
/* Does what a `run` frame asks, and answers `done`. */
status rounds_run(stage *self, const frame *order);
status rounds_finish(stage *self);
