/* From vectors to what a network reads: each min-max scaled, beside its distances to the k-means
 * centres. Those numbers from 0 to 1 are then centred and stretched, which a first layer could
 * undo, and which lets it learn in far fewer steps. */
#pragma once

#include "filters/models/features/clusters.h"
#include "filters/models/features/ranges.h"

enum { MOST_CLUSTERS = 1024, NO_CLUSTERS = 0, USUAL_CLUSTERS = 5 };

typedef struct {
    ranges ranges;
    clusters clusters;  /* its centres have no rows if there are none */
    const float *means; /* [encoding_width] */
} encoding;

static inline int32_t encoding_clusters(const encoding *self) {
    return self->clusters.centres.rows;
}

static inline int32_t encoding_width(const encoding *self) {
    return self->ranges.width + encoding_clusters(self);
}

/* A negative k asks for USUAL_CLUSTERS, or as many as there are different vectors. Refuses any
 * other above that number. `memory` and `saved` outlast `self`. */
status encoding_fit(arena *memory, const matrix *vectors, int64_t k, uint64_t seed, parts *saved,
                    encoding *self);
status encoding_load(arena *memory, const parts *saved, int32_t width, encoding *self);
/* [vectors->rows, encoding_width]. labels: [vectors->rows], the nearest centres; or NULL. Starts no
 * threads. */
matrix encoding_make(const encoding *self, arena *memory, const matrix *vectors, int32_t *labels);
