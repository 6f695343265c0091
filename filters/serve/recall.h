/* A user's history as it stands now: what the model saved of the log, and their events.
 *
 * A model that trained on events also saved those users' histories without them. Starting from
 * there, an event counts once whether or not the model has met it, and a deleted one not at all. */
#pragma once

#include "filters/models/model.h"
#include "filters/serve/journal.h"

/* [1, items]: the part of a user's saved history that no event gave. `user` may be NO_CODE. */
sparse recall_logged(arena *memory, const model *trained, int32_t user);

/* Gives NULL where the model's saved history is still right, so that its fitted weights apply.
 * Otherwise gives interactions to supply as the user's whole history; there may be none.
 * The model's dictionaries must be indexed. */
status recall_history(journal *book, arena *memory, const model *trained, span user, table **rows);
