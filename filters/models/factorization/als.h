/* The fit of the model `als`, for models that build on its biases and factors.
 *
 * The biases ride in two columns after the factors, so that a rating is one dot product:
 *     user: factors, bias / ANCHOR, ANCHOR
 *     item: factors, ANCHOR, bias / ANCHOR */
#pragma once

#include "filters/math/solvers/ridge.h"
#include "filters/models/factors.h"

#define LEAST_L2 1e-6
#define MOST_L2 1e6
#define LEAST_DEVIATION 1e-9
#define LARGEST_RATING 1e12
/* What a bias is multiplied by. At 2, a bias bears a quarter of the penalty of a factor. */
#define ANCHOR 2.0F

enum { USER_BIAS, ITEM_BIAS, BIASES };

/* Ratings are learned as (rating - mean) / deviation, so that one `l2` suits any scale. */
typedef struct {
    double mean;
    double deviation;
} rating_scale;

typedef struct {
    rating_scale ratings;
    int64_t epochs;
    double l2;
    uint64_t seed;
    bool quiet; /* reports no curve and no progress */
} als_lesson;

/* There is at least one rating. Refuses any that is too large. */
status als_scale(const sparse *ratings, rating_scale *scale);
/* Fills vectors of zeros, at least lanes_padded(factors + BIASES) wide. Uses threads. */
status als_learn(const als_lesson *lesson, const sparse *by_user, embeddings *fitted);
/* Least squares for one side's vectors, whose column `held` is ANCHOR, given the other's. */
ridge als_problem(double l2, const rating_scale *ratings, const sparse *pairs, const matrix *known,
                  int32_t held);
