/* The ranking metrics of one list. docs/evaluation.md gives the formulas. */
#pragma once

#include <stdint.h>

typedef enum {
    METRIC_HIT,
    METRIC_MISS,
    METRIC_PRECISION,
    METRIC_RECALL,
    METRIC_NDCG,
    METRIC_MAP,
    METRIC_MRR,
    METRIC_GRADED, /* from metrics_graded */
    METRIC_COUNT,
} metric;

extern const char *const metric_names[METRIC_COUNT];

/* Items of a list that share one score or rank. */
typedef struct {
    int32_t size;
    int32_t relevant;
    double gain; /* summed over them */
} tie;

/* Each metric's exact mean over all orders of the tied items.
 * ties: [count], best first. `relevant` counts the user's relevant items, listed or not, and is at
 * least 1. */
void metrics_of_list(const tie *ties, int32_t count, int32_t relevant, int64_t k,
                     double values[METRIC_COUNT]);

/* NDCG with each item's own gain, likewise; 0 if there is nothing to gain.
 * best: [relevant], the gains of the user's relevant items, highest first */
double metrics_graded(const tie *ties, int32_t count, const double *best, int32_t relevant,
                      int64_t k);
