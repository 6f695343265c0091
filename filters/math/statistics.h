/* Intervals and significance tests for means over independent units, such as users.
 *
 * A mean is sum(parts) / sum(weights), where a unit's part is its value times its weight, so that
 * units may count differently. parts, weights: [units] */
#pragma once

#include <stdint.h>

/* How every reported interval is made. */
enum { RESAMPLES = 2000, BOOTSTRAP_SEED = 1 };
#define CONFIDENCE 0.95

typedef struct {
    double low;
    double high;
} interval;

typedef struct {
    double mean;
    double deviation; /* the sample's, with count - 1; 0 for one value */
} spread;

spread spread_of(const double *values, int64_t count);
double weighted_mean(const double *parts, const double *weights, int64_t units);

/* Draws the units with replacement, the same ones for every series. The result does not depend on
 * the number of threads. parts: [series][units]; means: [series, resamples] */
void bootstrap_means(const double *const *parts, int series, const double *weights, int64_t units,
                     uint64_t seed, int resamples, double *means);
/* The middle share of the values, with ends interpolated between them. */
interval percentile_interval(const double *values, int count, double share);

/* The chance that Student's t is at least as far from 0 as `t`. */
double student_two_sided(double t, double freedom);
/* The two-sided p-value for two means over the same units being equal. With equal weights this is
 * the paired t-test; otherwise the variance is that of the linearised ratio. It is 1 for one unit.
 */
double paired_t_test(const double *first, const double *second, const double *weights,
                     int64_t units);
/* Holm's correction, in place: the chance of any false finding stays below the level used. */
void holm_adjust(double *p_values, int count);
