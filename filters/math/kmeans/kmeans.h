/* Lloyd's k-means. All of it uses threads, and gives the same bits with any number of them.
 * If the rows were dealt to ranks, all call it, and all end with the same centres. */
#pragma once

#include "filters/math/kmeans/centres.h"

/* Both put the centres on rows, of which there are at least k. */
void seed_at_random(centres *self, uint64_t seed);
/* Greedy k-means++: of 2 + ln k rows, drawn by their squared distances from the centres so far,
 * the one that lowers the inertia most. */
void seed_far_apart(centres *self, uint64_t seed);

/* What a run found. No cluster is empty. */
typedef struct {
    int32_t *labels;   /* [rows] */
    double *distances; /* [rows]: squared, to the nearest centres */
    double inertia;    /* their sum, over all holders */
    int32_t rounds;
    bool settled;  /* whether it ended before the rounds ran out */
    double *curve; /* [rounds]: the inertia once each round has moved the centres */
} clustering;

/* Moves the centres until no row changes cluster, or their squared moves add up to no more than
 * `tolerance` times the features' mean variance. At least k rows differ. */
status kmeans_run(arena *memory, centres *self, int64_t most_rounds, double tolerance,
                  clustering *found);
