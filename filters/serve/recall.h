/* A user's history as it stands now: what the model saved of the log, and their events.
 *
 * A model that trained on events also saved those users' histories without them. Starting from
 * there, an event counts once whether or not the model has met it, and a deleted one not at all. */
#pragma once

#include "filters/models/model.h"
#include "filters/state/journal.h"

/* Gives NULL where the model's saved history is still right, so that its fitted weights apply.
 * Otherwise gives interactions to supply as the user's whole history; there may be none, and the
 * events among them are marked in RECORDED_COLUMN. The model's dictionaries must be indexed. */
status recall_history(journal *book, arena *memory, const model *trained, span user,
                      const table **rows);
