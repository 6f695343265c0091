/* Each row's nearest centre, kept up as the centres move.
 *
 * A row holds a ceiling over the distance to its own centre, and for each group a floor under the
 * distances to the others. A move loosens them by the triangle inequality, and only where they
 * cross is anything measured. The labels are those that measuring everything would give. */
#pragma once

#include "filters/math/kmeans/centres.h"

/* A row whose label has changed. */
typedef struct {
    int32_t row;
    int32_t before; /* -1 if it had none */
} mover;

typedef struct {
    const centres *centres;
    int32_t *labels;       /* [rows] */
    float *ceilings;       /* [rows] */
    float *floors;         /* [blocks, groups, CLOUD_BLOCK] */
    mover *movers;         /* [blocks, CLOUD_BLOCK]: those of the last update, in order */
    int32_t *mover_counts; /* [blocks] */
    bool labelled;
} nearest;

/* How many groups of centres are worth their floors. */
int32_t nearest_groups(const points *rows, int32_t k);
/* Knows nothing yet. */
nearest nearest_new(arena *memory, const centres *from);
/* drifts: [k], how far each centre has moved since the last call. Uses threads. */
void nearest_update(nearest *self, const float *drifts);
/* Gives a row another label, which holds until the next update, and adds it to the movers. */
void nearest_overrule(nearest *self, int32_t row, int32_t label);
