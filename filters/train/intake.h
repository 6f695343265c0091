/* Reads interactions for training, and keeps no more of them than that needs. */
#pragma once

#include "filters/models/histories.h"
#include "pipes/filter.h"

/* This round's rows, in `memory`, with only the columns that this kind of feedback can use. Of
 * several holders, each keeps the rows of some users: the same ones from any input. The
 * dictionaries are whole, and last for the round. */
status intake_read(stage *self, const char *input, arena *memory, feedback_kind kind, team holders,
                   table **rows);
