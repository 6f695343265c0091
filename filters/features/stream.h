/* Vectors on a pipe: the stream type `features`.
 *
 * Dense ones are a row each: `id`, and a column for each feature. Sparse ones are a row for each
 * value: `id`, `feature` and `value`; an empty vector is one row without a feature. */
#pragma once

#include "filters/math/points.h"
#include "pipes/filter.h"

/* What the vectors' columns stand for. */
typedef struct {
    dictionary *names;
    /* [names], or NULL for zeros. Dense values are held less this, so that a float keeps the
     * digits in which they differ. */
    const double *origin;
} feature_layout;

typedef struct {
    const column *ids; /* [count], all different */
    feature_layout layout;
    points values;
    int32_t count; /* as read: values.rows, unless those were dealt to ranks */
} features;

typedef struct {
    const feature_layout *known; /* to read them into, leaving out other features; or NULL */
    bool shift;                  /* without that: whether dense values may be given an origin */
    team holders;                /* ranks to deal the values to; each keeps all the ids */
} feature_reading;

/* Reads this round's vectors. Refuses a value that is missing, or is not a finite number. */
status features_read(stage *self, const char *input, feature_reading how, features *found);
/* Sends the vectors, or some of them: it may be called several times in a round. */
status features_emit(stage *self, const char *output, const features *rows);
/* The same in the sparse form, however they are held. They have no origin. */
status features_emit_sparse(stage *self, const char *output, const features *rows);

/* An id for each word, in order. */
const column *features_ids(arena *memory, dictionary *words);
/* "<prefix>0", "<prefix>1", ... */
dictionary *features_numbered(arena *memory, const char *prefix, int32_t count);
