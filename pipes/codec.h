/* One round of one stream, as frames and back. */
#pragma once

#include "pipes/filter.h"
#include "pipes/frame.h"

/* "scored", "warm-up", "final", NULL */
extern const char *const round_role_names[];

status encode_round(framer *out, const round_label *label);
status decode_round(arena *memory, const frame *in, round_label *label);

/* Sends `columns` once, then `rows`, each after the `words` that it is the first to use. */
typedef struct encoder encoder;
encoder *encoder_new(arena *memory, framer *out);
status encode_rows(encoder *self, const table *rows);
/* Sends `tensor` and its `data` for each part. */
status encode_parts(framer *out, const parts *tree);
/* The same in steps: a part's `tensor`, and then any of its bytes as `data`. */
status encode_shape(framer *out, const tensor *part);
status encode_data(framer *out, span bytes);

/* Gathers frames. A second `columns` frame starts another source, whose rows join the first's. */
typedef struct {
    arena *memory;
    bool repeated_words; /* the sender may list a word twice */
    bool keeps_no_data;  /* the tensors in `tree` have only their shapes */
    table *rows;         /* NULL until `columns`; set its row count to 0 to start a new batch */
    parts *tree;         /* NULL until `tensor` */
    tensor latest;       /* as the last `tensor` announced it */

    struct incoming_column *incoming;
    char *unfilled;
    size_t unfilled_bytes;
} decoder;

status decode(decoder *self, const frame *in);
/* Fails if the round ended within a tensor, or before anything came. */
status decoder_finish(const decoder *self);
