/* A node's edges keep the order in which they were given, and every sum runs in that order. So no
 * bit of a graph's result depends on the other graphs. */

#include "filters/math/gather.h"
#include "filters/math/random.h"
#include "filters/nn/wiring.h"

#include <assert.h>
#include <math.h>

static float weight_of(const nn_edges *edges, int64_t edge) {
    return edges->weights ? edges->weights[edge] : 1;
}

/* [nodes, count]: row n lists the positions at which `ends` holds n. */
static sparse by_end(nn_tape *tape, int32_t nodes, const int32_t *ends, int32_t count) {
    int64_t *starts = NN_ZEROS(tape, int64_t, (int64_t)nodes + 2);
    int32_t *edges = NN_NEW(tape, int32_t, count);
    for (int32_t edge = 0; edge < count; edge++)
        starts[ends[edge] + 2]++;
    for (int32_t node = 0; node < nodes; node++)
        starts[node + 2] += starts[node + 1];
    for (int32_t edge = 0; edge < count; edge++)
        edges[starts[ends[edge] + 1]++] = edge;
    return (sparse){nodes, count, starts, edges, NULL};
}

nn_graphs *nn_graphs_new(nn_tape *tape, nn_sequences members, nn_edges edges) {
    int32_t nodes = members.starts[members.count];
    for (int32_t edge = 0; edge < edges.count; edge++)
        assert((uint32_t)edges.sources[edge] < (uint32_t)nodes &&
               (uint32_t)edges.targets[edge] < (uint32_t)nodes);
    return NN_STATE(tape, nn_graphs, tape, members, nodes, edges,
                    by_end(tape, nodes, edges.targets, edges.count));
}

/* [nodes, nodes]: `listed` with each edge replaced by its other end and its weight. An entry may
 * repeat, which the products allow. */
static sparse adjacency(nn_tape *tape, sparse listed, const int32_t *others, const float *weights) {
    sparse made = {listed.rows, listed.rows, listed.starts, NN_NEW(tape, int32_t, listed.columns),
                   NN_NEW(tape, float, listed.columns)};
    for (int32_t at = 0; at < listed.columns; at++) {
        made.indices[at] = others[listed.indices[at]];
        made.values[at] = weights[listed.indices[at]];
    }
    return made;
}

static nn_graph graph_of(const nn_graphs *self, nn_edges edges) {
    nn_tape *tape = self->tape;
    sparse arriving = edges.targets == self->edges.targets
                          ? self->arriving
                          : by_end(tape, self->nodes, edges.targets, edges.count);
    nn_graph made = {adjacency(tape, arriving, edges.sources, edges.weights)};
    if (nn_tape_mode(tape) == NN_TRAINING)
        made.outgoing = adjacency(tape, by_end(tape, self->nodes, edges.sources, edges.count),
                                  edges.targets, edges.weights);
    return made;
}

/* [nodes]: the sum of the weights of the edges that have each node at this end. */
static float *degrees(const nn_graphs *self, const nn_edges *edges, const int32_t *ends) {
    float *sums = NN_ZEROS(self->tape, float, self->nodes);
    for (int32_t edge = 0; edge < edges->count; edge++)
        sums[ends[edge]] += weight_of(edges, edge);
    return sums;
}

/* [edges]: each one's share of the weight that arrives at its target. */
static float *shares(const nn_graphs *self) {
    const nn_edges *edges = &self->edges;
    const float *sums = degrees(self, edges, edges->targets);
    float *found = NN_NEW(self->tape, float, edges->count);
    for (int32_t edge = 0; edge < edges->count; edge++) {
        float sum = sums[edges->targets[edge]];
        found[edge] = sum > 0 ? weight_of(edges, edge) / sum : 0;
    }
    return found;
}

/* One loop for each node if `looped`, and then the edges that are no loops, without features. */
static nn_edges with_loops(const nn_graphs *self, bool looped) {
    const nn_edges *given = &self->edges;
    int32_t loops = looped ? self->nodes : 0;
    int32_t *sources = NN_NEW(self->tape, int32_t, (int64_t)given->count + loops);
    int32_t *targets = NN_NEW(self->tape, int32_t, (int64_t)given->count + loops);
    float *weights = NN_NEW(self->tape, float, (int64_t)given->count + loops);
    int32_t count = 0;
    for (; count < loops; count++) {
        sources[count] = targets[count] = count;
        weights[count] = 1;
    }
    for (int32_t edge = 0; edge < given->count; edge++) {
        bool loop = given->sources[edge] == given->targets[edge];
        if (loop && !looped)
            continue;
        int32_t at = loop ? given->sources[edge] : count++;
        sources[at] = given->sources[edge];
        targets[at] = given->targets[edge];
        weights[at] = weight_of(given, edge);
    }
    return (nn_edges){count, sources, targets, weights};
}

static nn_edges normalized(const nn_graphs *self, nn_weighing how) {
    nn_edges edges = self->edges;
    if (how == NN_MEAN) {
        edges.weights = shares(self);
        return edges;
    }
    edges = with_loops(self, how == NN_SYMMETRIC);
    float *factors = degrees(self, &edges, how == NN_SYMMETRIC ? edges.targets : edges.sources);
    for (int32_t node = 0; node < self->nodes; node++)
        factors[node] = factors[node] > 0 ? 1 / sqrtf(factors[node]) : 0;
    float sign = how == NN_SYMMETRIC ? 1 : -1;
    float *weights = (float *)edges.weights;
    for (int32_t edge = 0; edge < edges.count; edge++)
        weights[edge] =
            sign * factors[edges.sources[edge]] * weights[edge] * factors[edges.targets[edge]];
    return edges;
}

const nn_graph *nn_graphs_weighed(nn_graphs *self, nn_weighing how) {
    if (!self->weighed[how].incoming.starts)
        self->weighed[how] = graph_of(self, normalized(self, how));
    return &self->weighed[how];
}

nn_value *nn_graphs_edge_means(nn_graphs *self) {
    const nn_edges *edges = &self->edges;
    if (!self->edge_means) {
        sparse weighted = self->arriving;
        weighted.values = nn_graphs_weighed(self, NN_MEAN)->incoming.values;
        matrix features = {edges->count, edges->width, (float *)edges->features};
        self->edge_means = NN_NEW(self->tape, float, (int64_t)self->nodes * edges->width);
        gather_rows(&(gathering){&weighted, &features}, 0, self->nodes, self->edge_means);
    }
    return nn_input(self->tape, self->edge_means, self->nodes, edges->width);
}

static void copy_features(const nn_edges *edges, int64_t edge, float *copy) {
    for (int32_t at = 0; at < edges->width; at++)
        copy[at] = edges->features[edge * edges->width + at];
}

static nn_edges taken(const nn_graphs *self, const int32_t *listed, int32_t count) {
    const nn_edges *all = &self->edges;
    int32_t *sources = NN_NEW(self->tape, int32_t, count);
    int32_t *targets = NN_NEW(self->tape, int32_t, count);
    float *weights = NN_NEW(self->tape, float, count);
    float *features = NN_NEW(self->tape, float, (int64_t)count * all->width);
    for (int64_t at = 0; at < count; at++) {
        sources[at] = all->sources[listed[at]];
        targets[at] = all->targets[listed[at]];
        weights[at] = weight_of(all, listed[at]);
        copy_features(all, listed[at], features + at * all->width);
    }
    return (nn_edges){count, sources, targets, weights, all->width, features};
}

nn_graphs *nn_graphs_sampled(nn_graphs *self, int32_t most) {
    if (most == 0 || nn_tape_mode(self->tape) == NN_SCORING)
        return self;
    generator draws = {nn_draw(self->tape)};
    int32_t *kept = NN_NEW(self->tape, int32_t, self->edges.count);
    int32_t count = 0;
    for (int32_t node = 0; node < self->nodes; node++) {
        int64_t wanted = most;
        FOR_ENTRIES (at, &self->arriving, node) {
            int64_t left = at_end - at;
            if (left <= wanted || (int64_t)random_below(&draws, (uint64_t)left) < wanted) {
                kept[count++] = self->arriving.indices[at];
                wanted--;
            }
        }
    }
    if (count == self->edges.count)
        return self;
    return nn_graphs_new(self->tape, self->members, taken(self, kept, count));
}

static void add_looped_node(const nn_graphs *self, int32_t node, nn_looped *made) {
    const nn_edges *edges = &self->edges;
    int64_t width = edges->width + 1;
    int32_t first = made->count;
    FOR_ENTRIES (at, &self->arriving, node) {
        int32_t edge = self->arriving.indices[at];
        if (edges->sources[edge] == node)
            continue;
        copy_features(edges, edge, made->attributes + made->count * width);
        made->attributes[made->count * width + edges->width] = weight_of(edges, edge);
        made->sources[made->count++] = edges->sources[edge];
    }
    float share = made->count > first ? 1 / (float)(made->count - first) : 0;
    for (int64_t attribute = 0; attribute < width; attribute++) {
        float sum = 0;
        for (int32_t at = first; at < made->count; at++)
            sum += made->attributes[at * width + attribute];
        made->attributes[made->count * width + attribute] = share * sum;
    }
    made->sources[made->count++] = node;
    made->starts[node + 1] = made->count;
}

const nn_looped *nn_graphs_looped(nn_graphs *self) {
    if (self->looped.starts)
        return &self->looped;
    int64_t most = (int64_t)self->edges.count + self->nodes;
    self->looped =
        (nn_looped){.starts = NN_ZEROS(self->tape, int32_t, self->nodes + 1),
                    .sources = NN_NEW(self->tape, int32_t, most),
                    .attributes = NN_NEW(self->tape, float, (self->edges.width + 1) * most)};
    for (int32_t node = 0; node < self->nodes; node++)
        add_looped_node(self, node, &self->looped);
    return &self->looped;
}
