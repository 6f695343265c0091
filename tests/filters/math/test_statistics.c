/* The expected values are SciPy's: stats.t.sf, stats.ttest_rel and numpy.percentile. */
#include "filters/math/statistics.h"

#include "pipes/arena.h"

#include <criterion/criterion.h>
#include <math.h>
#include <omp.h>

static const double before[] = {0.1, 0, 0.5, 1, 0.25, 0, 0.75, 0.3};
static const double after[] = {0.2, 0, 0.4, 1, 0.75, 0.5, 1, 0.35};
static const double ones[] = {1, 1, 1, 1, 1, 1, 1, 1};

static void require_near(double found, double expected) {
    cr_assert(fabs(found - expected) <= 1e-7 * fabs(expected), "%.17g, not %.17g", found, expected);
}

Test(statistics, student_tails_match_scipy) {
    const double cases[][3] = {
        {0.5, 1, 0.7048327646991335},
        {2, 3, 0.13932596855884305},
        {0.001, 10, 0.999221783374741},
        {1.96, 29999, 0.050005033680133634},
        {-2.5, 609, 0.01268121028945957},
        {12, 609, 6.27492885037677e-30},
        {40, 5, 1.8411962171772954e-07},
        {1.7, 5e6, 0.08913098771174047},
        {0, 4, 1},
        {INFINITY, 4, 0},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        require_near(student_two_sided(cases[i][0], cases[i][1]), cases[i][2]);
}

Test(statistics, the_paired_test_matches_scipy) {
    require_near(paired_t_test(before, after, ones, 8), 0.08700654755314986);
    require_near(paired_t_test(after, before, ones, 8), 0.08700654755314986);
}

Test(statistics, no_difference_or_one_unit_is_no_evidence) {
    require_near(paired_t_test(before, before, ones, 8), 1);
    require_near(paired_t_test(before, after, ones, 1), 1);
}

Test(statistics, holm_steps_down_and_keeps_the_order) {
    double p_values[] = {0.04, 0.01, 0.03, 0.6, 0.005, 0.7};
    const double expected[] = {0.12, 0.05, 0.12, 1, 0.03, 1};
    holm_adjust(p_values, COUNT_OF(p_values));
    for (int i = 0; i < COUNT_OF(expected); i++)
        require_near(p_values[i], expected[i]);
}

Test(statistics, percentiles_interpolate) {
    interval found = percentile_interval((double[]){5, 1, 4, 2, 8, 9, 3}, 7, 0.8);
    require_near(found.low, 1.6);
    require_near(found.high, 8.4);
}

Test(statistics, the_spread_is_the_samples) {
    spread found = spread_of((double[]){2, 4, 9}, 3);
    require_near(found.mean, 5);
    require_near(found.deviation, sqrt(13));
    cr_assert(spread_of((double[]){0.1, 0.1, 0.1}, 3).deviation == 0);
}

Test(statistics, bootstrap_means_vary_as_theory_says_on_any_threads) {
    enum { MANY = 20000 };
    static double means[2][MANY];
    for (int i = 0; i < 2; i++) {
        omp_set_num_threads(1 + 2 * i);
        bootstrap_means((const double *[]){before}, 1, ones, 8, 5, MANY, means[i]);
    }
    cr_assert_arr_eq(means[0], means[1], sizeof means[0]);
    spread sample = spread_of(before, 8);
    spread found = spread_of(means[0], MANY);
    cr_assert(fabs(found.mean - sample.mean) < 0.003);
    cr_assert(fabs(found.deviation / (sample.deviation * sqrt(7.0 / 8 / 8)) - 1) < 0.02);
}
