#include "filters/models/transfer/encoding.h"

#include "filters/math/floats.h"
#include "filters/models/factors.h"
#include "filters/models/saved.h"

#include <math.h>

#define STRETCH 4.0F
#define TOLERANCE 1e-4

enum { RESTARTS = 3, ROUNDS = 50 };

/* A new vector may lie outside the ranges, but the network has learned nothing far from them. */
static points scaled(const ranges *by, arena *memory, const matrix *vectors) {
    points given = points_of_matrix(*vectors);
    points found = ranges_apply(by, memory, &given);
    for (int64_t at = 0; at < (int64_t)found.rows * found.width; at++)
        found.dense.values[at] = fminf(fmaxf(found.dense.values[at], -0.5F), 1.5F);
    return found;
}

matrix encoding_make(const encoding *self, arena *memory, const matrix *vectors, int32_t *labels) {
    SCRATCH(scratch);
    points rows = scaled(&self->ranges, scratch, vectors);
    matrix inputs = matrix_new(memory, vectors->rows, encoding_width(self));
    for (int32_t row = 0; row < inputs.rows; row++) {
        float *out = matrix_row(&inputs, row);
        points_copy_row(&rows, row, out);
        int32_t label = encoding_clusters(self)
                            ? clusters_apply(&self->clusters, &rows, row, out + rows.width)
                            : 0;
        if (labels)
            labels[row] = label;
        floats_blend(out, out, STRETCH, self->means, -STRETCH, inputs.width, false);
    }
    return inputs;
}

status encoding_load(arena *memory, const parts *saved, int32_t width, encoding *self) {
    *self = (encoding){0};
    int32_t k;
    TRY(ranges_load(parts_child(saved, "ranges"), width, &self->ranges));
    TRY(saved_integer(saved, "k", 0, MOST_CLUSTERS, &k));
    if (k > 0)
        TRY(clusters_load(memory, parts_child(saved, "clusters"), width, &self->clusters));
    if (encoding_clusters(self) != k)
        return refuse("the model has %d centres for %d clusters", encoding_clusters(self), k);
    matrix means;
    TRY(factors_get_vectors(saved, "means", 1, encoding_width(self), &means));
    self->means = means.values;
    return OK;
}

status encoding_fit(arena *memory, const matrix *vectors, int64_t k, uint64_t seed, parts *saved,
                    encoding *self) {
    SCRATCH(scratch);
    points rows = points_of_matrix(*vectors);
    ranges_fit(&rows, parts_child(saved, "ranges"));
    TRY(ranges_load(parts_child(saved, "ranges"), vectors->width, &self->ranges));
    rows = scaled(&self->ranges, scratch, vectors);
    cluster_settings with = {.k = k < 0 ? points_distinct(&rows, USUAL_CLUSTERS) : k,
                             .restarts = RESTARTS,
                             .rounds = ROUNDS,
                             .tolerance = TOLERANCE};
    parts_put_number(saved, "k", (double)with.k);
    if (with.k > 0)
        TRY(clusters_fit(scratch, &with, &rows, seed, parts_child(saved, "clusters"), NULL));

    float *means = parts_add(saved, "means", ELEMENT_F32, SHAPE(1, vectors->width + with.k));
    TRY(encoding_load(memory, saved, vectors->width, self));
    matrix uncentred = encoding_make(self, scratch, vectors, NULL);
    floats_add_rows(means, uncentred.values, uncentred.rows, uncentred.width);
    floats_scale(means, means, 1 / (STRETCH * (float)uncentred.rows), uncentred.width, false);
    return OK;
}
