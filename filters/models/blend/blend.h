/* The kind of model that train.blend makes: a weighted mean of its members' scaled scores. */
#pragma once

#include "filters/models/blend/scale.h"
#include "filters/models/model.h"

enum { MOST_MEMBERS = 16 };

extern const model_kind blend_model;

typedef struct {
    const char *name; /* of the stage that fitted it */
    const parts *tree;
    double weight; /* above 0 */
} member;

/* Stores a blend's weights, without copying the members' trees. */
void blend_put(parts *weights, scaling rule, const member *members, int count);

/* What each member makes of some pairs. */
typedef struct {
    sparse pairs;  /* [queries, items] */
    float *values; /* [entries, members], scaled; NaN is left out of the mean */
} verdicts;

/* On the items that are among any member's best. The blend must have `rank`. */
verdicts blend_verdicts(const model *self, const queries *asked);
/* A pair's score. values, weights: [count] */
float blend_mean(const float *values, const double *weights, int count);
