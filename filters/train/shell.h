/* The first half of a train filter's round: it numbers the users and items, and merges the rows. */
#pragma once

#include "filters/models/model.h"

/* Fills the shell's ids, feedback and histories from the input `rows`. */
status train_read(stage *self, model *shell);
/* The same, for a model that also has any users and items of `known`, with or without rows. Where
 * the option `feedback` is auto, that of `known` applies. */
status train_read_knowing(stage *self, const model *known, model *shell);
/* The same from `rows`, with the shell in `memory`. It also gives them numbered as in the shell,
 * which last as long as both `scratch` and the round. */
status train_read_events(stage *self, const table *rows, arena *memory, model *shell,
                         arena *scratch, events *used);

/* As train_read_knowing. For a kind that `reads_rows`, it gives those too. */
status train_read_keeping(stage *self, const model *known, model *shell, const table **kept);
/* Adds the input `source` to a shell that has been read. */
status train_read_source(stage *self, model *shell);
