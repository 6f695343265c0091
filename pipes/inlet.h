/* An input port: reads rounds from one or more edges, source after source. */
#pragma once

#include "pipes/codec.h"
#include "pipes/edge.h"
#include "pipes/filter.h"
#include "pipes/team.h"

typedef struct inlet inlet;

/* `type` is checked against what arrives; NULL takes any stream. Ranks all read it, in step, and
 * only their lead uses the addresses. */
status inlet_open(team readers, arena *memory, switchboard *board, const char *type,
                  text_list addresses, inlet **result);
/* For a replica: the frames of each round come from `supply`, as its lead's inlet_next_frame gave
 * them. Begin each round with what inlet_source_round gave. labels: [sources] */
typedef struct {
    status (*next)(void *from, const frame **in);
    void *from;
} frame_supply;
inlet *inlet_dealt(arena *memory, const char *type, int sources, frame_supply supply);
void inlet_begin_round(inlet *self, arena *memory, const round_label *labels);
/* Reads a saved stream. Refuses one that is damaged. */
status inlet_open_file(arena *memory, const char *type, const char *path, inlet **result);
/* The same, moved to its first round, which it must have. */
status inlet_open_round(arena *memory, const char *type, const char *path, inlet **result);
/* The tree in a saved stream's first round. It also refuses a number that is not finite. */
status inlet_load_parts(arena *memory, const char *type, const char *path, parts **tree);

/* Moves all the inlets to their next round, skipping what was left unread. Their keys must agree,
 * except that a source of one plain round serves every round. A round is a warm-up if any source
 * says so. Gives NULL after the last round.
 * What the round reads is put in `memory`. Members of `inlets` may be NULL. */
status inlets_next_round(arena *memory, inlet *const *inlets, int count, const round_label **label);

/* As stage_read, stage_next and stage_read_parts. */
status inlet_read(inlet *self, table **rows);
status inlet_next(inlet *self, table **batch);
status inlet_read_parts(inlet *self, parts **tree);
/* As stage_next_parts. names: the sources', as far as they are known */
status inlet_next_parts(inlet *self, arena *memory, text_list names, sent_parts *sent);

/* The round's next frame as it came, and the rows that it holds; NULL after the last source's. */
status inlet_next_frame(inlet *self, const frame **in, int64_t *rows);
/* For a tree that is not to be held whole: its next `tensor`, `data` or `close` frame, once
 * `shapes` has found it sound, and the bytes of a `data`. */
status inlet_next_piece(inlet *self, decoder *shapes, const frame **in, span *data);
const round_label *inlet_source_round(const inlet *self, int position);

/* What the first source says that it sends. */
const char *inlet_sent_type(const inlet *self);
int64_t inlet_row_count(const inlet *self);
