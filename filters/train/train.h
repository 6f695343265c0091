/* The filters train.<model>: one for each kind of model. */
#pragma once

#include "filters/models/model.h"
#include "pipes/filter.h"

/* Ends in NULL. */
const filter *const *train_filters(void);
/* The filter for one kind, with its options and those that all models share. */
filter *train_filter(arena *memory, const model_kind *kind);

/* Where a kind's defaults are not the usual ones, as a user would write them; otherwise NULL. */
typedef struct {
    const char *feedback;
    const char *repeats;
    bool has_source; /* it has the port `source`, and so the option `shared_items` */
} shared_defaults;

/* For a filter that has its own `run`: its options joined with the shared ones, and their check. */
const option *train_options(arena *memory, const option *own, shared_defaults defaults);
status train_check(const outline *self);

/* The first half of such a filter's round: it fills the shell's ids, feedback and histories. */
status train_read(stage *self, model *shell);
/* The same, for a model that also has any users and items of `known`, with or without rows. Where
 * the option `feedback` is auto, that of `known` applies. */
status train_read_knowing(stage *self, const model *known, model *shell);
/* The same from `rows`, with the shell in `memory`. It also gives them numbered as in the shell,
 * which last as long as both `scratch` and the round. */
status train_read_events(stage *self, const table *rows, arena *memory, model *shell,
                         arena *scratch, events *used);
/* The kind's own settings, within all those of its filter. */
const void *train_own_settings(const void *all);

/* The kind of model that feeds an input of a planned stage. NULL when only running can tell, as
 * with a model read from a file. */
const model_kind *train_kind_feeding(const outline *self, const char *input);
