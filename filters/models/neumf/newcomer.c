#include "filters/models/neumf/newcomer.h"

#include <string.h>
#include <sys/param.h>

#define FIRST_RATE 0.05

enum { STEPS = 30, PAIRS_A_STEP = 32, NEGATIVES = 4 };

static neumf with_one_user(arena *memory, const neumf *fitted) {
    nn_network *network = nn_network_open(memory, fitted->network->saved);
    neumf self = neumf_declare(network, fitted->with, fitted->item_count);
    for (int at = 0; at < network->count; at++)
        network->parameters[at]->fixed = true;
    network->saved = NULL;
    self.users = neumf_tables_new(&self, "newcomer", 1);
    return self;
}

neumf neumf_newcomer(arena *memory, const neumf *fitted, const sparse *liked, int32_t row) {
    neumf self = with_one_user(memory, fitted);
    SCRATCH(scratch);
    nn_tape *tape = nn_tape_new(scratch, self.network, NN_TRAINING, 1);
    nn_optimizer *optimizer = nn_optimizer_new(scratch, self.network, NN_ADAMW, FIRST_RATE);
    const int32_t *history = liked->indices + liked->starts[row];
    generator draws = random_stream(0, 0);
    int32_t users[PAIRS_A_STEP] = {0};
    int32_t items[(1 + NEGATIVES) * PAIRS_A_STEP];
    neural_batch batch = {
        .count = PAIRS_A_STEP, .negatives = NEGATIVES, .users = users, .items = items};
    for (int step = 0; step < STEPS; step++) {
        for (int at = 0; at < COUNT_OF(items); at++)
            items[at] = at < PAIRS_A_STEP ? history[random_below(&draws, sparse_length(liked, row))]
                                          : neural_negative(liked, row, &draws);
        nn_tape_reset(tape, 0);
        nn_backward(neumf_loss(&self, tape, &batch), 1);
        optimizer->learning_rate = FIRST_RATE * (STEPS - step) / STEPS;
        nn_optimizer_step(optimizer, &tape, 1, 1);
    }
    return self;
}
