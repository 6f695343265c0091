#include "filters/nn/ledger.h"
#include "filters/nn/operations.h"
#include "filters/nn/optimizer.h"
#include "tests/filters/math/levels.h"
#include "tests/filters/nn/reference.h"

#include <criterion/criterion.h>

enum { STEPS = 3, BATCH = 4 };

static const int32_t batches[STEPS][BATCH] = {{0, 1, 1, 3}, {3, 3, 1, 1}, {2, 0, 3, 1}};

typedef struct {
    const char *name;
    nn_optimizer_kind kind;
    bool by_rows;
    double decay;
    double clip;
} recipe;

static const recipe recipes[] = {
    {"adamw", NN_ADAMW, .decay = 0.2},
    {"adamw_by_rows", NN_ADAMW, .by_rows = true, .decay = 0.2},
    {"sgd", NN_SGD, .decay = 0.2},
    {"momentum", NN_MOMENTUM},
    {"momentum_by_rows_clipped", NN_MOMENTUM, .by_rows = true, .clip = 0.5},
};

static void follow(const recipe *with, int shares) {
    SCRATCH(memory);
    parts *expected =
        parts_child(reference_read(memory, "tests/filters/nn/expected.json"), with->name);
    nn_network *network = nn_network_open(memory, parts_child(expected, "weights"));
    nn_parameter *table = nn_table_new(network, "table", 4, 3, 1);
    nn_layer layer = nn_layer_new(network, "layer", 3, 2);
    cr_assert_eq(nn_network_check(network), OK);
    table->by_rows = with->by_rows;

    nn_optimizer *optimizer = nn_optimizer_new(memory, network, with->kind, 0.1);
    optimizer->decay = with->decay;
    optimizer->clip = with->clip;
    nn_tape *tapes[BATCH];
    for (int share = 0; share < shares; share++) {
        tapes[share] = nn_tape_new(memory, network, NN_TRAINING, 1);
        tapes[share]->work_per_thread = 1;
    }
    for (int step = 0; step < STEPS; step++) {
        for (int share = 0, each = BATCH / shares; share < shares; share++) {
            nn_tape_reset(tapes[share], 0);
            nn_value *rows = nn_embed(tapes[share], table, batches[step] + share * each, each);
            nn_backward(nn_l2(nn_dense(rows, layer, ACTIVATION_TANH), 1), 1);
        }
        nn_optimizer_step(optimizer, tapes, shares, shares);
    }
    reference_expect_weights(parts_child(expected, "after"), network);
}

Test(optimizer, steps_equal_pytorch_however_a_batch_is_split) {
    AT_EVERY_LEVEL(level) {
        for (int at = 0; at < COUNT_OF(recipes); at++)
            for (int shares = 1; shares <= BATCH; shares *= 2)
                follow(&recipes[at], shares);
    }
}
