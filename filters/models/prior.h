/* From a score to a rating, for a model that predicts ratings.
 *
 * Where the model has no score, the rating is the mean, plus the user's and the item's usual
 * distance from it. Each distance is shrunk as if there were a few more ratings at the mean. */
#pragma once

#include "filters/models/model.h"

typedef struct {
    double lowest;
    double highest;
    double mean;
    int32_t items;
    double *item_offsets; /* [items] */
    const model *trained;
} rating_prior;

/* NULL if the model predicts no ratings. */
const rating_prior *prior_fit(arena *memory, const model *trained);
/* The usual distance of the one user asked about. For someone who is known only in a source, it is
 * that of the model's scores for the most popular items. */
double prior_offset(const rating_prior *self, const queries *asked);
/* The rating for an answer, within the scale. The item may be one that the model does not know. */
float prior_rating(const rating_prior *self, double user_offset, scored answer, bool fallback);
