/* A user's neighbours among the users of a model, and the ratings by which they are compared. */
#pragma once

#include "filters/math/likeness.h"
#include "filters/models/model.h"

typedef enum { RATINGS_STRENGTH, RATINGS_SHARE } rating_rule;

/* "strength", "share", NULL */
extern const char *const rating_rule_names[];

typedef struct {
    rating_rule ratings;
    likeness_measure similarity;
    double threshold; /* the least similarity of a neighbour, or 0 */
    int32_t most;     /* neighbours of one user, or 0 for all who reach the threshold */
} neighborhood_rules;

/* The matrix whose entries become ratings. */
static inline const sparse *rated_pairs(const histories *taken, rating_rule rule) {
    return rule == RATINGS_SHARE ? &taken->seen : &taken->liked;
}

/* The ratings of one row of it, or NULL if all are 1. room: [the row's length], which it may use */
const float *rate_row(const sparse *pairs, int32_t row, rating_rule rule, float *room);

/* Stores the rules and, if they limit the count, every user's neighbours. */
void neighborhood_fit(const training *data, neighborhood_rules rules, parts *weights);

typedef struct neighborhood neighborhood;

status neighborhood_load(const model *trained, const parts *weights, neighborhood **loaded);
const neighborhood_rules *neighborhood_rules_of(const neighborhood *self);

/* Gives the neighbours of a block of queries, on one thread. */
typedef struct neighbor_finder neighbor_finder;

neighbor_finder *neighbor_finder_new(neighborhood *among, const queries *asked);
/* Users and their similarities, best first, and never the asker. They last until the next call. */
const scored *neighbors_of(neighbor_finder *self, int32_t query, int32_t *count);
