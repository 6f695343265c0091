#include "filters/nn/graph.h"

#include "filters/math/bands.h"
#include "filters/math/floats.h"
#include "filters/math/gather.h"
#include "filters/math/random.h"
#include "filters/nn/ledger.h"

#include <assert.h>

nn_nodes *nn_nodes_among(nn_tape *tape, int32_t all, int32_t *listed, int64_t count) {
    nn_nodes *self = NN_STATE(tape, nn_nodes, .nodes = NN_NEW(tape, int32_t, all),
                              .places = NN_ZEROS(tape, int32_t, all));
    for (int64_t at = 0; at < count; at++)
        self->places[listed[at]] = 1;
    for (int32_t node = 0; node < all; node++) {
        int32_t met = self->places[node];
        self->nodes[self->count] = node;
        self->places[node] = met * (self->count + 1) - 1;
        self->count += met;
    }
    for (int64_t at = 0; at < count; at++)
        listed[at] = self->places[listed[at]];
    return self;
}

typedef struct {
    const nn_graph *graph;
    nn_nodes wanted; /* with NULL lists for all */
} propagation;

static int threads_for(const nn_value *self, const sparse *edges) {
    return nn_threads(self->tape, (sparse_entries(edges) + edges->rows) * self->width);
}

/* Each rank finds a band of the result's rows, and all get the whole. */
static void gather_in_bands(const nn_value *self, gathering job, matrix result) {
    enum { ROW_COST = 4 }; /* in entries */
    team ranks = self->tape->ranks;
    int threads = threads_for(self, job.left);
    int32_t bounds[team_size(ranks) + 1];
    bands_cut(job.left, ROW_COST, team_size(ranks), bounds);
    for (int at = 0; job.rows && at <= team_size(ranks); at++)
        bounds[at] = sorted_below(job.rows, result.rows, bounds[at]);
    gather_band(&job, &result, bounds[ranks.rank], bounds[ranks.rank + 1], threads);
    team_pool(ranks, result.values, (size_t)result.width * sizeof(float), bounds);
}

static void propagate_forward(nn_value *self, nn_rows all) {
    const propagation *with = self->state;
    const nn_value *input = self->inputs[0];
    gathering job = {.left = &with->graph->incoming,
                     .dense = &(matrix){input->rows, input->width, input->values},
                     .rows = with->wanted.nodes};
    gather_in_bands(self, job, (matrix){all.end, self->width, self->values});
}

static void propagate_backward(nn_value *self, nn_rows all) {
    const propagation *with = self->state;
    nn_value *input = self->inputs[0];
    gathering job = {.left = &with->graph->outgoing,
                     .dense = &(matrix){all.end, self->width, self->gradient},
                     .places = with->wanted.places,
                     .add = input->begun};
    gather_in_bands(self, job, (matrix){input->rows, input->width, input->gradient});
}

nn_value *nn_propagate(nn_value *input, const nn_graph *graph, const nn_nodes *wanted) {
    static const nn_operation propagating = {propagate_forward, propagate_backward,
                                             .whole_forward = true, .whole_backward = true};
    assert(input->rows == graph->incoming.columns);
    nn_nodes rows = wanted && wanted->count < graph->incoming.rows
                        ? *wanted
                        : (nn_nodes){.count = graph->incoming.rows};
    return nn_apply(&propagating, rows.count, input->width, NN_INPUTS(input),
                    NN_STATE(input->tape, propagation, graph, rows));
}

typedef struct {
    const float *factors;
} scaling;

static void scale_rows_forward(nn_value *self, nn_rows part) {
    const scaling *with = self->state;
    for (int32_t row = part.first; row < part.end; row++)
        floats_scale(nn_row(self, row), nn_row(self->inputs[0], row), with->factors[row],
                     self->width, false);
}

static void scale_rows_backward(nn_value *self, nn_rows part) {
    const scaling *with = self->state;
    nn_value *input = self->inputs[0];
    for (int32_t row = part.first; row < part.end; row++)
        floats_scale(nn_slope(input, row), nn_slope(self, row), with->factors[row], self->width,
                     input->begun);
}

nn_value *nn_scale_rows(nn_value *input, const float *factors) {
    static const nn_operation scaling_rows = {scale_rows_forward, scale_rows_backward};
    return nn_apply(&scaling_rows, input->rows, input->width, NN_INPUTS(input),
                    NN_STATE(input->tape, scaling, factors));
}

const float *nn_node_dropout(nn_tape *tape, int32_t nodes, double rate) {
    if (rate == 0 || nn_tape_mode(tape) == NN_SCORING)
        return NULL;
    float *factors = NN_NEW(tape, float, nodes);
    for (int32_t node = 0; node < nodes; node++)
        factors[node] = 1;
    floats_drop(factors, factors, (dropout_mask){nn_draw(tape), (float)rate}, 0, nodes, false);
    return factors;
}
