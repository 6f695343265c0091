/* Weighted Kendall tau, as scipy.stats.weightedtau gives it with its defaults. */
#pragma once

#include <stdint.h>

typedef struct {
    double weighted_tau;
    double best_first; /* the chance that the truly best is ranked first */
} agreement;

/* The exact means over all orders of tied scores.
 * scores: [count], in the true order from the best; none is NaN, and there are at least two */
agreement agreement_of(const double *scores, int32_t count);
