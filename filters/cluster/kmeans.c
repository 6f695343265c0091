/* cluster.kmeans: put vectors in k clusters, or assign them to saved centres. */

#include "filters/features/fits.h"
#include "filters/math/shortlist.h"
#include "filters/models/features/clusters.h"
#include "pipes/ranks.h"
#include "pipes/sharing.h"

#include <math.h>
#include <sys/param.h>

enum { USUAL_K = 8, SIZES_REPORTED = 20, BLOCK_DISTANCES = 1 << 18 };

static const option options[] = {
    OPTION_INT(cluster_settings, k, UNSET, .min = 1,
               .help = "how many clusters; by default 8, or as many as `from_centres` has"),
    OPTION_CHOICE(cluster_settings, start, "k-means++", .choices = cluster_start_names,
                  .help = "how to choose the rows that the centres start on"),
    OPTION_INT(cluster_settings, restarts, 1, .min = 1, .max = 10000,
               .help = "runs from different starts; the least inertia wins"),
    OPTION_INT(cluster_settings, rounds, 300, .min = 1, .max = 1000000,
               .help = "the most rounds of a run"),
    OPTION_REAL(cluster_settings, tolerance, 0.0001,
                .help = "stop once the centres' squared moves add up to this share of the "
                        "features' mean variance"),
    {0},
};

static status take_start(stage *self, const features *rows, cluster_settings *with) {
    features given;
    TRY(features_read(self, "from_centres", (feature_reading){.known = &rows->layout}, &given));
    int32_t k = given.values.rows;
    if (k == 0)
        return refuse("the input `from_centres` has no rows");
    if (with->k != NO_INTEGER && with->k != k)
        return refuse("k is %s, but `from_centres` has %d centres", text_count(with->k).text, k);
    TRY(memory_require(4.0 * k * rows->values.width, "`from_centres`"));
    matrix places = matrix_new(stage_arena(self), k, rows->values.width);
    for (int32_t centre = 0; centre < k; centre++)
        points_copy_row(&given.values, centre, matrix_row(&places, centre));
    with->k = k;
    with->given = places.values;
    return OK;
}

static status learn(stage *self, const features *rows, parts *saved, clustering *found) {
    cluster_settings with = *(const cluster_settings *)stage_settings(self);
    if (stage_has_input(self, "from_centres"))
        TRY(take_start(self, rows, &with));
    with.k = with.k == NO_INTEGER ? USUAL_K : with.k;
    TRY(clusters_fit(stage_arena(self), &with, &rows->values, stage_seed(self), saved, found));
    for (int32_t round = 0; round < found->rounds; round++)
        report_point("inertia", round + 1, found->curve[round]);
    report_note(found->settled ? "the centres settled in round %d"
                               : "the centres were still moving in round %d; `rounds` allows more",
                found->rounds);
    return OK;
}

static clustering assign(arena *memory, const clusters *fitted, const points *rows) {
    clustering found = {NEW(memory, int32_t, rows->rows), NEW(memory, double, rows->rows)};
#pragma omp parallel for schedule(guided, 64)
    for (int32_t row = 0; row < rows->rows; row++) {
        found.labels[row] = clusters_apply(fitted, rows, row, NULL);
        found.distances[row] = clusters_distance(fitted, rows, row, found.labels[row]);
    }
    for (int32_t row = 0; row < rows->rows; row++)
        found.inertia += found.distances[row];
    found.inertia = team_total(rows->holders, found.inertia);
    return found;
}

static status emit_clusters(stage *self, const clusters *fitted, const features *rows,
                            const clustering *found) {
    table *result = table_new(stage_arena(self));
    table_resize(result, rows->count);
    table_share(result, "id", rows->ids);
    int64_t *numbers = table_add(result, "cluster", COLUMN_INTEGER, NULL)->integers;
    column *distances = table_add(result, "distance", COLUMN_NUMBER, NULL);
    distances->single = true;
    team holders = rows->values.holders;
    for (int32_t own = 0; own < rows->values.rows; own++) {
        int32_t row = dealt_row(holders, own);
        numbers[row] = found->labels[own];
        distances->numbers[row] = clusters_scaled(fitted, found->distances[own]);
    }
    team_sum(holders, ELEMENT_I64, numbers, result->rows); /* the others hold zeros there */
    team_sum(holders, ELEMENT_F64, distances->numbers, result->rows);
    return stage_emit(self, "clusters", result);
}

static void report_sizes(const int32_t *labels, const features *rows, int32_t k) {
    SCRATCH(scratch);
    int32_t *sizes = NEW(scratch, int32_t, k);
    float *weights = NEW(scratch, float, k);
    for (int64_t row = 0; row < rows->values.rows; row++)
        sizes[labels[row]]++;
    team_sum(rows->values.holders, ELEMENT_I32, sizes, k);
    for (int32_t cluster = 0; cluster < k; cluster++)
        weights[cluster] = (float)sizes[cluster];
    const int32_t *order = best_first(scratch, weights, k);
    for (int32_t at = 0; at < MIN(k, SIZES_REPORTED); at++)
        report_fact(text_format(scratch, "size of cluster %d", order[at]), "%d", sizes[order[at]]);
    report_fact("clusters", "%d", k);
    report_note("put %s rows in %s clusters, of %s to %s rows", text_count(rows->count).text,
                text_count(k).text, text_count(sizes[order[k - 1]]).text,
                text_count(sizes[order[0]]).text);
}

/* Fills it for the rows from `first` on, whichever ranks hold them. block: [rows, k] */
static void measure_block(const clusters *fitted, const points *rows, int32_t first,
                          matrix *block) {
    int64_t size = (int64_t)block->rows * block->width;
    int32_t end = dealt_before(rows->holders, first + block->rows);
    memset(block->values, 0, (size_t)size * sizeof(float));
#pragma omp parallel for schedule(dynamic, 16)
    for (int32_t own = dealt_before(rows->holders, first); own < end; own++)
        clusters_apply(fitted, rows, own, matrix_row(block, dealt_row(rows->holders, own) - first));
    team_sum(rows->holders, ELEMENT_F32, block->values, size);
}

static status emit_distances(stage *self, const clusters *fitted, const features *rows) {
    if (!stage_has_output(self, "distances"))
        return OK;
    int32_t k = fitted->centres.rows;
    matrix block = matrix_new(stage_arena(self), BLOCK_DISTANCES / k + 1, k);
    column ids = *rows->ids;
    features found = {&ids, {features_numbered(stage_arena(self), "distance_", k)}};
    int32_t first = 0;
    do {
        block.rows = MIN(block.rows, rows->count - first);
        measure_block(fitted, &rows->values, first, &block);
        found.values = points_of_matrix(block);
        TRY(features_emit(self, "distances", &found));
        first += block.rows;
        ids.codes += block.rows;
    } while (first < rows->count);
    return OK;
}

static status emit_centres(stage *self, const clusters *fitted, const features *rows) {
    arena *memory = stage_arena(self);
    features found = {features_ids(memory, features_numbered(memory, "", fitted->centres.rows)),
                      rows->layout, points_of_matrix(fitted->centres)};
    return rows->layout.origin ? features_emit(self, "centres", &found)
                               : features_emit_sparse(self, "centres", &found);
}

static status run(stage *self) {
    if (stage_has_input(self, "fitted") && stage_has_input(self, "from_centres"))
        return refuse("`fitted` centres do not move, so `from_centres` has nothing to start");
    fit fitted;
    features rows;
    clustering placed = {0};
    TRY(fit_begin_with_vectors(self, &fitted, &rows));
    if (!fitted.given)
        TRY(learn(self, &rows, fitted.step, &placed));
    clusters found;
    TRY(clusters_load(stage_arena(self), fitted.step, rows.values.width, &found));
    if (fitted.given)
        placed = assign(stage_arena(self), &found, &rows.values);
    report_metric("inertia", placed.inertia);
    report_sizes(placed.labels, &rows, found.centres.rows);
    TRY(emit_clusters(self, &found, &rows, &placed));
    TRY(emit_distances(self, &found, &rows));
    TRY(emit_centres(self, &found, &rows));
    return stage_emit_parts(self, "fitted", fitted.tree);
}

const filter cluster_kmeans = {
    .name = "cluster.kmeans",
    .summary = "Put vectors in k clusters, or assign them to saved centres",
    .details = "Clusters are numbered from 0, and a fit leaves none empty. The metric `inertia` is "
               "the sum of the squared distances to the nearest centres. Emitted distances are "
               "divided by the greatest between any centre and any row of the fit, and cut off at "
               "1. With `fitted`, the options have no effect. See docs/clusters.md.",
    .inputs =
        PORTS({"rows", "features", "the vectors, dense or sparse"}, FITTED_INPUT("the centres"),
              {"from_centres", "features", "centres to start one run from", true}),
    .outputs =
        PORTS({"clusters", "clusters", "each id's cluster, and its distance from the centre"},
              {"distances", "features", "each id's distances to all the centres"},
              {"centres", "features", "the centres, with their numbers as ids"},
              FITTED_OUTPUT("the centres")),
    .options = options,
    .run = run,
    .sharing = SHARED_BY_ROUND(),
    .takes_ranks = ranks_always,
};
