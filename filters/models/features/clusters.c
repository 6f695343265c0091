#include "filters/models/features/clusters.h"

#include "filters/math/kmeans/nearest.h"
#include "filters/math/random.h"
#include "filters/math/vector.h"
#include "pipes/report.h"

#include <math.h>

const char *const cluster_start_names[] = {"k-means++", "random", NULL};

static status require_room(const cluster_settings *with, const points *rows) {
    int64_t count = team_count(rows->holders, rows->rows);
    if (count == 0)
        return refuse("there are no rows to cluster");
    if (rows->width == 0)
        return refuse("the rows have no features to cluster by");
    for (int64_t at = 0; with->given && at < with->k; at++)
        if (vector_norm(with->given + at * rows->width, rows->width) > LONGEST_ROW)
            return refuse("centre %d starts more than %g from the rows", (int)at, LONGEST_ROW);
    if (with->k > count)
        return refuse("k is %s, above the number of rows, %s", text_count(with->k).text,
                      text_count(count).text);
    int32_t distinct = points_distinct(rows, (int32_t)with->k);
    if (distinct < with->k)
        return refuse("k is %s, above the number of different rows, %s of %s",
                      text_count(with->k).text, text_count(distinct).text, text_count(count).text);
    /* A centre is a place, a column of a panel, sums in double, and the copy that is saved. */
    double centres_bytes = 20.0 * (double)(with->k + GROUP_STEP) * rows->width;
    double row_bytes = 48 + 4.0 * nearest_groups(rows, (int32_t)with->k) +
                       (rows->is_sparse ? 0 : 2.0 * rows->width);
    return memory_require(centres_bytes + row_bytes * rows->rows, "k-means");
}

static void place_centres(centres *self, const float *places) {
    memcpy(self->places.values, places,
           (size_t)self->places.rows * (size_t)self->places.width * sizeof(float));
    for (int32_t centre = 0; centre < self->places.rows; centre++)
        centres_moved(self, centre);
}

static void start(centres *self, const cluster_settings *with, uint64_t seed) {
    if (with->given)
        place_centres(self, with->given);
    else if (with->start == START_RANDOM)
        seed_at_random(self, seed);
    else
        seed_far_apart(self, seed);
}

status clusters_fit(arena *memory, const cluster_settings *with, const points *rows, uint64_t seed,
                    parts *saved, clustering *found) {
    TRY(require_room(with, rows));
    SCRATCH(scratch);
    cloud all;
    TRY(cloud_of(scratch, rows, &all));
    int32_t k = (int32_t)with->k;
    centres moving = centres_new(scratch, &all, k, nearest_groups(rows, k));
    float *kept = parts_add(saved, "centres", ELEMENT_F32, SHAPE(k, rows->width));
    int64_t runs = with->given || with->restarts < 1 ? 1 : with->restarts;
    int64_t winner = 0;
    clustering best = {0};
    for (int64_t run = 0; run < runs; run++) {
        clustering latest;
        start(&moving, with, random_hash(seed, (uint64_t)run));
        TRY(kmeans_run(memory, &moving, with->rounds, with->tolerance, &latest));
        if (run == 0 || latest.inertia < best.inertia) {
            clustering beaten = best;
            best = latest;
            latest = beaten;
            winner = run;
            memcpy(kept, moving.places.values, (size_t)k * (size_t)rows->width * sizeof(float));
        }
        arena_free(latest.labels);
        arena_free(latest.distances);
        arena_free(latest.curve);
        report_progress(run + 1, runs);
    }
    if (winner != runs - 1)
        place_centres(&moving, kept);
    parts_put_number(saved, "farthest", sqrt(centres_farthest(&moving)));
    if (found)
        *found = best;
    return OK;
}

status clusters_load(arena *memory, const parts *saved, int32_t width, clusters *self) {
    const tensor *places;
    TRY(parts_get(saved, "centres", ELEMENT_F32, SHAPE(ANY_LENGTH, width), &places));
    TRY(parts_get_number(saved, "farthest", &self->farthest));
    int64_t k = places->shape.lengths[0];
    if (k < 1 || k > INT32_MAX || width < 1 || !(self->farthest >= 0))
        return refuse("the saved centres are not sound");
    self->centres = (matrix){(int32_t)k, width, places->data};
    self->squares = NEW(memory, double, k);
    points each = points_of_matrix(self->centres);
    for (int32_t centre = 0; centre < k; centre++)
        self->squares[centre] = points_square(&each, centre);
    return OK;
}

double clusters_distance(const clusters *self, const points *rows, int32_t row, int32_t centre) {
    return points_distance(rows, row, matrix_row(&self->centres, centre), self->squares[centre]);
}

float clusters_scaled(const clusters *self, double square) {
    double distance = sqrt(square);
    return distance < self->farthest ? (float)(distance / self->farthest) : (float)(distance > 0);
}

int32_t clusters_apply(const clusters *self, const points *rows, int32_t row, float *distances) {
    int32_t label = 0;
    double least = INFINITY;
    for (int32_t centre = 0; centre < self->centres.rows; centre++) {
        double square = clusters_distance(self, rows, row, centre);
        if (square < least) {
            least = square;
            label = centre;
        }
        if (distances)
            distances[centre] = clusters_scaled(self, square);
    }
    return label;
}
