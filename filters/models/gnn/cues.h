/* The terms of a score that no product of two short vectors could give: the logarithm of the
 * place's visitors, its nearness to the traveller's home, and its nearness to the closest place
 * that they have visited. The network weighs them anew for each traveller. */
#pragma once

#include "filters/models/gnn/network.h"

/* Where their weights stand. */
enum {
    CUE_POPULARITY,
    CUE_HOME,
    CUE_VISITS = CUE_HOME + NEARNESS_RANGES,
    CUES = CUE_VISITS + NEARNESS_RANGES,
};

/* Some places, laid out to be measured. */
typedef struct {
    int32_t count;
    float *popularity; /* [count] */
    spots where;       /* [count]; NULL lists if places have no coordinates */
} sights;

enum { FLOATS_PER_SIGHT = 4 };

/* With `hidden`, each is one traveller's hidden visit, which its popularity then leaves out.
 * room: [FLOATS_PER_SIGHT * count] */
sights sights_of(const gnn_network *network, const int32_t *items, int32_t count, bool hidden,
                 float *room);
sights sights_part(const sights *self, int32_t first, int32_t count);

/* One traveller's cues for some places. */
typedef struct {
    int32_t count;
    const float *popularity; /* [count] */
    const float *home;       /* [count]: squared distances, or NULL if there is none to measure */
    const float *visits;     /* likewise */
} cues;

/* room: [2 * seen->count] */
cues cues_measure(const gnn_network *network, const traveller *who, const sights *seen,
                  float *room);
/* scores: [self->count]; weights: [CUES] */
void cues_add(const cues *self, const float *weights, float *scores);
/* The same on a tape. scores: [rows, places]; weights: [rows, CUES]; measured: [rows] */
nn_value *cues_apply(nn_value *scores, nn_value *weights, const cues *measured);
