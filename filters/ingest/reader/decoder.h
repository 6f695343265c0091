/* One pass over a tape, as text: gzip and zstd are unpacked, and other encodings become UTF-8. */
#pragma once

#include "filters/ingest/reader/tape.h"

typedef struct decoder decoder;

/* Room for whatever one character of any encoding becomes in UTF-8. */
enum { LEAST_ROOM = 16 };

/* Starts where the tape stands. `encoding` is iconv's name for it, or NULL for UTF-8. */
status decoder_open(arena *memory, tape *source, const char *encoding, decoder **opened);
/* Gives no bytes only at the end. After a refusal, `got` counts the bytes before the fault. */
status decoder_read(decoder *self, char *text, size_t room, size_t *got);
