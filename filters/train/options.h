/* The options that every train filter has beside its kind's own. */
#pragma once

#include "filters/models/model.h"

#include <stdalign.h>

/* The kind's own settings follow these in memory. */
typedef struct {
    alignas(max_align_t) feedback_kind feedback;
    double relevant_from;
    bool repeats;
    bool shared_items;
} train_settings;

static inline bool kind_needs_ratings(const model_kind *kind) {
    return kind->predicts_ratings || kind->reads_grades;
}

/* Where a kind's defaults are not the usual ones, as a user would write them; otherwise NULL. */
typedef struct {
    const char *feedback;
    const char *repeats;
    bool has_source; /* it has the port `source`, and so the option `shared_items` */
} shared_defaults;

/* For a filter that has its own `run`: its options joined with the shared ones, and their check. */
const option *train_options(arena *memory, const option *own, shared_defaults defaults);
status train_check(const outline *self);
/* The kind's own settings, within all those of its filter. */
const void *train_own_settings(const void *all);
