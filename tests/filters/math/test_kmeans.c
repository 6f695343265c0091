#include "filters/math/cells.h"
#include "filters/models/features/clusters.h"
#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <math.h>
#include <omp.h>

static points as_sparse(arena *memory, const matrix *rows) {
    cell_list cells = {.memory = memory};
    for (int32_t at = rows->width - 1; at >= 0; at--)
        for (int32_t row = 0; row < rows->rows; row++)
            if (matrix_row(rows, row)[at] != 0)
                cell_list_add(&cells, row, at, matrix_row(rows, row)[at]);
    return points_of_sparse(cell_list_finish(&cells, rows->rows, rows->width));
}

static double exact_distance(const float *left, const float *right, int32_t width) {
    double sum = 0;
    for (int32_t at = 0; at < width; at++)
        sum += ((double)left[at] - right[at]) * ((double)left[at] - right[at]);
    return sum;
}

static clustering fitted(arena *memory, const points *rows, cluster_settings with, uint64_t seed,
                         clusters *loaded) {
    parts *saved = parts_new(memory);
    clustering found;
    cr_assert_eq(clusters_fit(memory, &with, rows, seed, saved, &found), OK, "%s", error_message());
    cr_assert_eq(clusters_load(memory, saved, rows->width, loaded), OK);
    return found;
}

/* The bounds must have hidden no nearer centre, and no cluster may be empty. */
static void check_fit(const matrix *plain, const points *rows, cluster_settings with) {
    SCRATCH(scratch);
    clusters loaded;
    clustering found = fitted(scratch, rows, with, 5, &loaded);
    bool *used = NEW(scratch, bool, with.k);
    double inertia = 0;
    double farthest = 0;
    int faults = 0;
    for (int32_t row = 0; row < plain->rows; row++) {
        const float *values = matrix_row(plain, row);
        int32_t label = found.labels[row];
        double own = exact_distance(values, matrix_row(&loaded.centres, label), plain->width);
        for (int32_t centre = 0; centre < with.k; centre++) {
            double each = exact_distance(values, matrix_row(&loaded.centres, centre), plain->width);
            faults += each < own * (1 - 1e-4);
            farthest = fmax(farthest, each);
        }
        faults += clusters_apply(&loaded, rows, row, NULL) != label;
        used[label] = true;
        inertia += own;
    }
    cr_assert_eq(faults, 0, "k %d, width %d", (int)with.k, plain->width);
    cr_assert_null(memchr(used, 0, (size_t)with.k));
    cr_assert_leq(fabs(found.inertia - inertia), 1e-4 * inertia);
    cr_assert_leq(fabs(loaded.farthest - sqrt(farthest)), 1e-5 * sqrt(farthest));
}

Test(kmeans, labels_are_the_nearest_at_any_shape_place_and_scale) {
    static const struct {
        int32_t width, k;
        float scale, shift;
    } cases[] = {{1, 3, 1, 0},      {3, 70, 1, 0},       {21, 100, 1, 0},   {150, 17, 1, 0},
                 {8, 40, 1, 10000}, {16, 33, 1e-24F, 0}, {16, 33, 1e16F, 0}};
    AT_EVERY_LEVEL(level)
    for (int at = 0; at < COUNT_OF(cases); at++) {
        SCRATCH(scratch);
        matrix rows = normal_matrix(scratch, 900, cases[at].width, (uint64_t)at);
        for (int64_t cell = 0; cell < (int64_t)rows.rows * rows.width; cell++)
            rows.values[cell] = fmaxf(rows.values[cell], 0) * cases[at].scale +
                                (float)(cell / rows.width % 2) * cases[at].shift;
        cluster_settings with = {cases[at].k, (cluster_start)(level % 2), 2, 8};
        points both[] = {points_of_matrix(rows), as_sparse(scratch, &rows)};
        check_fit(&rows, &both[0], with);
        check_fit(&rows, &both[1], with);
    }
}

Test(kmeans, copies_of_k_rows_fill_every_cluster_even_in_one_round) {
    SCRATCH(scratch);
    matrix rows = matrix_new(scratch, 400, 2);
    for (int32_t row = 0; row < 60; row++)
        matrix_row(&rows, row)[row % 2] = (float)(1 + row % 30);
    points both[] = {points_of_matrix(rows), as_sparse(scratch, &rows)};
    for (int form = 0; form < 2; form++) {
        cr_assert_eq(points_distinct(&both[form], 100), 31);
        check_fit(&rows, &both[form], (cluster_settings){31, START_RANDOM, 1, 1});
        check_fit(&rows, &both[form], (cluster_settings){31, START_PLUS_PLUS, 1, 1});
    }
}

Test(kmeans, threads_change_no_bit) {
    SCRATCH(scratch);
    points rows = points_of_matrix(normal_matrix(scratch, 5000, 20, 1));
    clusters each[2];
    double inertias[2];
    for (int at = 0; at < 2; at++) {
        omp_set_num_threads(1 + 2 * at);
        inertias[at] =
            fitted(scratch, &rows, (cluster_settings){.k = 40, .rounds = 10}, 0, &each[at]).inertia;
    }
    cr_assert_eq(inertias[0], inertias[1]);
    cr_assert_eq(each[0].farthest, each[1].farthest);
    cr_assert_arr_eq(each[0].centres.values, each[1].centres.values, sizeof(float) * 40 * 20);
}

Test(kmeans, plus_plus_finds_far_groups_and_restarts_only_gain) {
    SCRATCH(scratch);
    matrix rows = normal_matrix(scratch, 2000, 12, 2);
    for (int32_t row = 0; row < rows.rows; row++)
        matrix_row(&rows, row)[row % 12] += 200;
    points all = points_of_matrix(rows);
    clusters loaded;
    int gains = 0;
    for (uint64_t seed = 0; seed < 5; seed++) {
        cluster_settings with = {12, START_PLUS_PLUS, 1, 1};
        cr_assert_lt(fitted(scratch, &all, with, seed, &loaded).inertia, 1.1 * 2000 * 12);
        with.start = START_RANDOM;
        double once = fitted(scratch, &all, with, seed, &loaded).inertia;
        with.restarts = 6;
        double often = fitted(scratch, &all, with, seed, &loaded).inertia;
        cr_assert_leq(often, once);
        gains += often < once;
    }
    cr_assert_geq(gains, 2);
}
