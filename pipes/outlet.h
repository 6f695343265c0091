/* An output port: writes one stream, round by round, to any number of edges. */
#pragma once

#include "pipes/edge.h"
#include "pipes/filter.h"

typedef struct outlet outlet;

/* Opens the edges and greets them. */
status outlet_open(arena *memory, switchboard *board, const char *type, text_list addresses,
                   outlet **result);

/* The first of these in a round opens it under `label`. */
status outlet_rows(outlet *self, const round_label *label, const table *rows);
status outlet_parts(outlet *self, const round_label *label, const parts *tree);
/* For a tree that the caller then sends through outlet_framer. */
status outlet_begin_parts(outlet *self, const round_label *label);
bool outlet_in_round(const outlet *self);
status outlet_close_round(outlet *self);

/* Ending commits saved streams. End every outlet before waiting for any. */
status outlet_end(outlet *self);
status outlet_wait(outlet *self);

/* Saves a stream whose one plain round, with the times of `label`, holds this tree. */
status outlet_save_parts(const char *type, const char *path, round_label label, const parts *tree);

/* For a stream of other frames than rounds. */
framer *outlet_framer(outlet *self);

int64_t outlet_row_count(const outlet *self);
int64_t outlet_byte_count(const outlet *self);
