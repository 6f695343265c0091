#include "filters/math/statistics.h"

#include "filters/math/random.h"
#include "filters/math/sort.h"
#include "pipes/arena.h"

#include <math.h>
#include <string.h>

spread spread_of(const double *values, int64_t count) {
    /* Measured from the first value, so that equal values have no spread at all. */
    double shift = 0;
    for (int64_t i = 0; i < count; i++)
        shift += (values[i] - values[0]) / (double)count;
    double mean = values[0] + shift;
    double squares = 0;
    for (int64_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return (spread){mean, count > 1 ? sqrt(squares / (double)(count - 1)) : 0};
}

static double sum_of(const double *values, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

double weighted_mean(const double *parts, const double *weights, int64_t units) {
    return sum_of(parts, units) / sum_of(weights, units);
}

static double sum_drawn(const double *values, const double *times, int64_t units) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t unit = 0; unit < units; unit++)
        sum += values[unit] * times[unit];
    return sum;
}

void bootstrap_means(const double *const *parts, int series, const double *weights, int64_t units,
                     uint64_t seed, int resamples, double *means) {
#pragma omp parallel
    {
        SCRATCH(scratch);
        double *times = NEW(scratch, double, units); /* how often each unit was drawn */
#pragma omp for schedule(dynamic, 16)
        for (int resample = 0; resample < resamples; resample++) {
            generator draws = random_stream(seed, (uint64_t)resample);
            memset(times, 0, (size_t)units * sizeof *times);
            for (int64_t draw = 0; draw < units; draw++)
                times[random_below(&draws, (uint64_t)units)]++;
            double weight = sum_drawn(weights, times, units);
            for (int64_t at = 0; at < series; at++)
                means[at * resamples + resample] = sum_drawn(parts[at], times, units) / weight;
        }
    }
}

interval percentile_interval(const double *values, int count, double share) {
    SCRATCH(scratch);
    double *sorted = arena_copy(scratch, values, (size_t)count * sizeof *values);
    sort_numbers(sorted, count);
    return (interval){sorted_quantile(sorted, count, (1 - share) / 2),
                      sorted_quantile(sorted, count, (1 + share) / 2)};
}

/* 1 / (1 + d1 / (1 + d2 / (1 + ...))), by Lentz's method, where
 * d(2m) = m (b - m) x / ((a + 2m - 1) (a + 2m)),
 * d(2m + 1) = -(a + m) (a + b + m) x / ((a + 2m) (a + 2m + 1)). */
static double beta_fraction(double x, double a, double b) {
    enum { MOST_TERMS = 10000 };
    double value = 1;
    double numerator_ratio = 1;
    double denominator_ratio = 0;
    for (int term = 1; term < MOST_TERMS; term++) {
        int m = term / 2;
        double d = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        d *= x / ((a + term - 1) * (a + term));
        numerator_ratio = 1 + d / numerator_ratio;
        denominator_ratio = 1 / (1 + d * denominator_ratio);
        value *= numerator_ratio * denominator_ratio;
        if (term % 2 && fabs(numerator_ratio * denominator_ratio - 1) < 1e-15)
            break;
    }
    return 1 / value;
}

/* The regularised incomplete beta function. `rest` is 1 - x, without the rounding. */
static double incomplete_beta(double x, double rest, double a, double b) {
    double front = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log(rest));
    if (x < (a + 1) / (a + b + 2)) /* where the fraction converges quickly */
        return front * beta_fraction(x, a, b) / a;
    return 1 - front * beta_fraction(rest, b, a) / b;
}

double student_two_sided(double t, double freedom) {
    double total = freedom + t * t;
    return isinf(total) ? 0 : incomplete_beta(freedom / total, t * t / total, freedom / 2, 0.5);
}

double paired_t_test(const double *first, const double *second, const double *weights,
                     int64_t units) {
    double total = 0;
    for (int64_t unit = 0; unit < units; unit++)
        total += second[unit] - first[unit];
    if (units < 2 || total == 0)
        return 1;
    double difference = total / sum_of(weights, units);
    double squares = 0;
    for (int64_t unit = 0; unit < units; unit++) {
        double residual = second[unit] - first[unit] - difference * weights[unit];
        squares += residual * residual;
    }
    double freedom = (double)(units - 1);
    return student_two_sided(total / sqrt(squares * (double)units / freedom), freedom);
}

void holm_adjust(double *p_values, int count) {
    SCRATCH(scratch);
    keyed_row *order = NEW(scratch, keyed_row, 2 * (int64_t)count);
    for (int i = 0; i < count; i++)
        order[i] = (keyed_row){sort_key(p_values[i]), i};
    sort_rows(order, order + count, count);
    double highest = 0;
    for (int i = 0; i < count; i++) {
        highest = fmax(highest, p_values[order[i].row] * (count - i));
        p_values[order[i].row] = fmin(highest, 1);
    }
}
