#include "filters/math/random.h"
#include "filters/nn/ledger.h"
#include "filters/nn/loop.h"
#include "filters/nn/wiring.h"
#include "tests/filters/math/levels.h"
#include "tests/filters/nn/awkward.h"
#include "tests/filters/nn/reference.h"

#include <criterion/criterion.h>
#include <omp.h>

typedef enum {
    GCN,
    SAGE,
    CHEBYSHEV_1,
    CHEBYSHEV_9,
    GAT,
    GAT_AVERAGED,
    SELF_ATTENTION,
    POOLS,
    STACK,
    SAMPLED_SOFTMAX,
} design;

static const char *const design_names[] = {
    "gcn",          "sage",           "chebyshev_1", "chebyshev_9", "gat",
    "gat_averaged", "self_attention", "pools",       "stack",       "sampled_softmax"};

typedef struct {
    design kind;
    nn_layer layers[4];
    nn_gat_layer gat;
    nn_self_attention_layer attention;
    nn_norm norm;
    nn_parameter *liked, *drawn;
} net;

static net declare(nn_network *network, design kind, nn_sizes of) {
    net self = {kind};
    if (kind == GCN) {
        self.layers[0] = nn_gcn_new(network, "a", of);
    } else if (kind == SAGE) {
        self.layers[0] = nn_sage_new(network, "a", of);
    } else if (kind == CHEBYSHEV_1 || kind == CHEBYSHEV_9) {
        self.layers[0] = nn_chebyshev_new(network, "a", of, kind == CHEBYSHEV_1 ? 1 : 9);
    } else if (kind == GAT || kind == GAT_AVERAGED) {
        self.gat = nn_gat_new(network, "a", of, kind == GAT ? 2 : 3, kind == GAT_AVERAGED);
    } else if (kind == SELF_ATTENTION) {
        self.attention = nn_self_attention_new(network, "a", (nn_sizes){of.inputs, 4}, 2);
    } else if (kind == STACK) {
        self.layers[0] = nn_layer_new(network, "first", of.inputs, 4);
        self.layers[1] = nn_gcn_new(network, "gcn", (nn_sizes){4, 3, of.edge_width});
        self.norm = nn_batch_norm_new(network, "norm", 3);
        self.layers[2] = nn_sage_new(network, "sage", (nn_sizes){3, 3, of.edge_width});
        self.layers[3] = nn_chebyshev_new(network, "chebyshev", (nn_sizes){7, 4, of.edge_width}, 2);
        self.gat = nn_gat_new(network, "gat", (nn_sizes){4, 3, of.edge_width}, 2, false);
    } else if (kind == SAMPLED_SOFTMAX) {
        self.liked = nn_parameter_new(network, "liked", 3, 1, 0, 1);
        self.drawn = nn_parameter_new(network, "drawn", 3, 5, 0, 1);
    }
    return self;
}

/* A dense layer, batch normalisation, a residual and a U-shaped skip among the convolutions. */
static nn_value *stack(const net *self, nn_value *x, nn_graphs *graphs) {
    nn_value *down = nn_dense(x, self->layers[0], ACTIVATION_RELU);
    nn_value *low = nn_gcn(down, graphs, self->layers[1], ACTIVATION_NONE);
    low = nn_activate(nn_batch_norm(low, self->norm), ACTIVATION_RELU);
    low = nn_add(low, nn_sage(low, graphs, self->layers[2], 0, ACTIVATION_RELU));
    nn_value *up = nn_chebyshev(nn_concatenate((nn_value *[]){low, down}, 2), graphs,
                                self->layers[3], 2, ACTIVATION_TANH);
    return nn_pool(nn_gat(up, graphs, self->gat, 0, ACTIVATION_ELU), graphs->members, NN_POOL_MEAN);
}

static nn_value *pools(nn_value *x, nn_sequences members) {
    static const int32_t with_a_tie[] = {0, 1, 1, 3, 4, 5, 6, 7};
    nn_value *rows = nn_gather(x, with_a_tie, AWKWARD_NODES);
    nn_value *ways[3];
    for (nn_pooling how = NN_POOL_MEAN; how <= NN_POOL_MAX; how++)
        ways[how] = nn_pool(rows, members, how);
    return nn_concatenate(ways, 3);
}

static nn_value *forward(const net *self, nn_value *x, nn_graphs *graphs) {
    switch (self->kind) {
    case GCN:
        return nn_gcn(x, graphs, self->layers[0], ACTIVATION_NONE);
    case SAGE:
        return nn_sage(x, graphs, self->layers[0], 3, ACTIVATION_NONE);
    case CHEBYSHEV_1:
    case CHEBYSHEV_9:
        return nn_chebyshev(x, graphs, self->layers[0], self->kind == CHEBYSHEV_1 ? 1 : 9,
                            ACTIVATION_NONE);
    case GAT:
    case GAT_AVERAGED:
        return nn_gat(x, graphs, self->gat, 0, ACTIVATION_ELU);
    case SELF_ATTENTION:
        return nn_self_attention(x, graphs, self->attention, 0, ACTIVATION_NONE);
    case POOLS:
        return pools(x, graphs->members);
    case STACK:
        return stack(self, x, graphs);
    default:
        return nn_sampled_softmax(nn_use(x->tape, self->liked), nn_use(x->tape, self->drawn),
                                  awkward_sample());
    }
}

static void compare(arena *memory, const parts *all, design kind, bool rich) {
    parts *expected = parts_child(parts_child(all, rich ? "rich" : "plain"), design_names[kind]);
    nn_network *network = nn_network_open(memory, parts_child(expected, "weights"));
    nn_parameter *x = nn_parameter_new(network, "x", AWKWARD_NODES, 4, 0, 1);
    net self = declare(network, kind, (nn_sizes){4, 3, rich ? AWKWARD_WIDTH : 0});
    cr_assert_eq(nn_network_check(network), OK, "%s", error_message());
    nn_tape *tape = nn_tape_new(memory, network, NN_TRAINING, 1);
    nn_value *result = forward(&self, nn_use(tape, x), awkward_graphs(tape, rich));
    reference_expect(expected, "result", result);
    nn_backward(reference_loss(result), 1);
    reference_expect_gradients(expected, tape);
}

Test(graphs, results_and_gradients_equal_pytorch_geometric_at_every_level) {
    SCRATCH(memory);
    parts *all = reference_read(memory, "tests/filters/nn/geometric.json");
    AT_EVERY_LEVEL(level) {
        for (design kind = GCN; kind <= SAMPLED_SOFTMAX; kind++)
            compare(memory, all, kind, true);
        for (design kind = GCN; kind <= GAT_AVERAGED; kind++)
            compare(memory, all, kind, false);
    }
}

enum { MOST_NODES = 12, MOST_EDGES = 40, INPUTS = 19, EDGE_WIDTH = 3 };

/* The random graphs of these numbers, each always the same, and their nodes' rows. */
static nn_graphs *random_graphs(nn_tape *tape, const int64_t *numbers, int32_t count,
                                nn_value **rows) {
    int32_t *starts = NN_ZEROS(tape, int32_t, count + 1);
    int32_t *sources = NN_NEW(tape, int32_t, count * MOST_EDGES);
    int32_t *targets = NN_NEW(tape, int32_t, count * MOST_EDGES);
    float *weights = NN_NEW(tape, float, count *MOST_EDGES);
    float *features = NN_NEW(tape, float, count *MOST_EDGES *EDGE_WIDTH);
    float *values = NN_NEW(tape, float, count *MOST_NODES *INPUTS);
    int32_t edges = 0;
    for (int32_t graph = 0; graph < count; graph++) {
        generator draws = random_stream(5, (uint64_t)numbers[graph]);
        uint64_t nodes = 1 + random_below(&draws, MOST_NODES);
        starts[graph + 1] = starts[graph] + (int32_t)nodes;
        for (int32_t at = starts[graph] * INPUTS; at < starts[graph + 1] * INPUTS; at++)
            values[at] = (float)random_normal(&draws);
        for (uint64_t left = random_below(&draws, MOST_EDGES) * (nodes > 1); left > 0; left--) {
            sources[edges] = starts[graph] + (int32_t)random_below(&draws, nodes);
            targets[edges] = starts[graph] + (int32_t)random_below(&draws, nodes);
            for (int at = 0; at < EDGE_WIDTH; at++)
                features[edges * EDGE_WIDTH + at] = (float)random_normal(&draws);
            weights[edges++] = (float)random_uniform(&draws);
        }
    }
    *rows = nn_input(tape, values, starts[count], INPUTS);
    return nn_graphs_new(tape, (nn_sequences){count, starts},
                         (nn_edges){edges, sources, targets, weights, EDGE_WIDTH, features});
}

static nn_value *on_random_graphs(const net *self, nn_tape *tape, const int64_t *numbers,
                                  int32_t count) {
    nn_value *rows;
    nn_graphs *graphs = random_graphs(tape, numbers, count, &rows);
    return forward(self, rows, graphs);
}

static void expect_same_alone(arena *memory, design kind, int32_t outputs) {
    enum { GRAPHS = 30 };
    int64_t numbers[GRAPHS];
    for (int at = 0; at < GRAPHS; at++)
        numbers[at] = at;
    nn_network *network = nn_network_new(memory, 3);
    net self = declare(network, kind, (nn_sizes){INPUTS, outputs, EDGE_WIDTH});
    nn_tape *shared = nn_tape_new(memory, network, NN_SCORING, 2);
    nn_tape *alone = nn_tape_new(memory, network, NN_SCORING, 1);
    shared->work_per_thread = 1000;
    const float *together = on_random_graphs(&self, shared, numbers, GRAPHS)->values;
    for (int at = 0; at < GRAPHS; at++) {
        nn_tape_reset(alone, (uint64_t)at);
        const nn_value *own = on_random_graphs(&self, alone, numbers + at, 1);
        size_t size = (size_t)own->rows * own->width;
        cr_assert_arr_eq(own->values, together, size * sizeof(float), "%s, graph %d",
                         design_names[kind], at);
        together += size;
    }
}

Test(graphs, a_graph_scores_the_same_bits_alone_and_in_a_batch) {
    SCRATCH(memory);
    AT_EVERY_LEVEL(level) {
        for (design kind = GCN; kind <= STACK; kind++)
            for (int32_t outputs = 1; kind != POOLS && outputs <= 31; outputs += 15)
                expect_same_alone(memory, kind, outputs);
    }
}

/* Node 0 hears the nodes 1 to 5, whose rows say who they are, along edges of those weights. */
Test(graphs, a_sample_of_neighbors_is_even_seeded_and_weighted) {
    enum { NODES = 6, ROUNDS = 2000 };
    const float weights[] = {1, 2, 3, 4, 5};
    nn_edges star = {5, (int32_t[]){1, 2, 3, 4, 5}, (int32_t[5]){0}, weights, 1, weights};
    float identity[NODES][NODES] = {{1}, {[1] = 1}, {[2] = 1}, {[3] = 1}, {[4] = 1}, {[5] = 1}};
    const nn_sequences members = {1, (int32_t[]){0, NODES}};
    SCRATCH(memory);
    nn_tape *tape = nn_tape_new(memory, nn_network_new(memory, 0), NN_TRAINING, 1);
    int heard[2][NODES] = {0};
    for (int round = 0; round < 2 * ROUNDS; round++) {
        nn_tape_reset(tape, (uint64_t)round / 2);
        nn_graphs *sample = nn_graphs_sampled(nn_graphs_new(tape, members, star), 2);
        const float *shares = nn_propagate(nn_input(tape, identity[0], NODES, NODES),
                                           nn_graphs_weighed(sample, NN_MEAN), NULL)
                                  ->values;
        int count = 0;
        int sum = 0;
        int squares = 0;
        for (int node = 0; node < NODES; node++) {
            int kept = shares[node] > 0;
            heard[round % 2][node] += kept;
            count += kept;
            sum += kept * node;
            squares += kept * node * node;
        }
        cr_assert_eq(count, 2);
        for (int node = 0; node < NODES; node++)
            cr_assert(shares[node] == 0 || fabsf(shares[node] * (float)sum - (float)node) < 1e-5);
        cr_assert_float_eq(nn_graphs_edge_means(sample)->values[0], (double)squares / sum, 1e-5);
    }
    cr_assert_arr_eq(heard[0], heard[1], sizeof heard[0]);
    for (int node = 1; node < NODES; node++)
        cr_assert_float_eq((double)heard[0][node] / ROUNDS, 0.4, 0.04);
}

Test(graphs, a_sample_of_the_whole_catalogue_is_the_exact_softmax) {
    SCRATCH(memory);
    nn_network *network = nn_network_new(memory, 1);
    nn_parameter *table = nn_parameter_new(network, "scores", 2, 4, 0, 1);
    nn_tape *tape = nn_tape_new(memory, network, NN_TRAINING, 1);
    nn_value *scores = nn_use(tape, table);
    nn_value *liked = nn_input(tape, (float[]){table->values[3], table->values[4 + 1]}, 2, 1);
    nn_sample all = {2, (int32_t[]){0, 1}, 4, (int32_t[]){3, 1, 0, 1, 2, 3}};
    double expected = 0;
    for (int row = 0; row < 2; row++) {
        double sum = 0;
        for (int at = 0; at < 4; at++)
            sum += exp((double)table->values[4 * row + at]);
        expected += (log(sum) - liked->values[row]) / 2;
    }
    cr_assert_float_eq(nn_sampled_softmax(liked, scores, all)->values[0], expected, 1e-5);

    all.items = (int32_t[]){3, 3, 3, 3, 3, 3};
    nn_value *only_hits = nn_sampled_softmax(liked, scores, all);
    cr_assert_eq(only_hits->values[0], 0);
    nn_backward(only_hits, 1);
    cr_assert_eq(nn_gradient_row(tape, table, 1)[0], 0);
}

static nn_value *stack_loss(void *context, nn_tape *tape, nn_batch *batch) {
    return nn_mean(on_random_graphs(context, tape, batch->examples, batch->count));
}

static nn_norm norm_after_a_step(arena *memory, int threads) {
    nn_network *network = nn_network_new(memory, 3);
    net self = declare(network, STACK, (nn_sizes){INPUTS, 0, EDGE_WIDTH});
    omp_set_num_threads(threads);
    nn_lesson lesson = {
        network, 16, .context = &self, .loss = stack_loss, .whole_batches = true, .least_share = 1};
    nn_settings with = {.epochs = 1, .batch = 16, .learning_rate = 0.1, .optimizer = NN_SGD};
    cr_assert_eq(nn_train(&lesson, &with, NULL), OK);
    return self.norm;
}

Test(graphs, with_whole_batches_batch_normalisation_sees_every_graph_on_any_threads) {
    SCRATCH(memory);
    nn_norm one = norm_after_a_step(memory, 1);
    nn_norm two = norm_after_a_step(memory, 2);
    for (int at = 0; at < 3; at++) {
        cr_assert_float_eq(one.mean->values[at], two.mean->values[at], 1e-6);
        cr_assert_float_eq(one.variance->values[at], two.variance->values[at], 1e-6);
        cr_assert_float_eq(one.gain->values[at], two.gain->values[at], 1e-6);
    }
}
