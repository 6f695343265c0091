/* K-means, as a fitted step: centres are learned from some vectors, and any are assigned to them.
 */
#pragma once

#include "filters/math/kmeans/kmeans.h"

typedef enum { START_PLUS_PLUS, START_RANDOM } cluster_start;

/* "k-means++", "random", NULL */
extern const char *const cluster_start_names[];

typedef struct {
    int64_t k;
    cluster_start start;
    int64_t restarts; /* runs from different starts, at least 1; the least inertia wins */
    int64_t rounds;   /* the most that a run takes, at least 1 */
    /* A run ends once the centres' squared moves add up to no more than this share of the
     * features' mean variance. */
    double tolerance;
    const float *given; /* [k, width]: centres to start from, in one run; or NULL */
} cluster_settings;

typedef struct {
    matrix centres;  /* [k, width] */
    double *squares; /* [k]: their squared lengths */
    double farthest; /* the greatest distance between a centre and a row that was learned from */
} clusters;

/* Uses threads, and gives the same bits with any number of them. Refuses no rows, and a k above
 * the number of different rows. `found` may be NULL. The names in `saved` are a stored format. */
status clusters_fit(arena *memory, const cluster_settings *with, const points *rows, uint64_t seed,
                    parts *saved, clustering *found);
/* The parts may come from any file, and must last as long as `memory`. */
status clusters_load(arena *memory, const parts *saved, int32_t width, clusters *self);
/* Gives a row's nearest centre, the first of equals. distances: [k], to each centre, over
 * `farthest` and at most 1; or NULL. Starts no threads, and may be called from several. */
int32_t clusters_apply(const clusters *self, const points *rows, int32_t row, float *distances);
/* The two halves of one such distance: its square, and that brought to 0-1. */
double clusters_distance(const clusters *self, const points *rows, int32_t row, int32_t centre);
float clusters_scaled(const clusters *self, double square);
