#include "filters/models/neumf/newcomer.h"

#define FIRST_RATE 0.05

enum { STEPS = 30, PAIRS_A_STEP = 32, NEGATIVES = 4 };

static neumf with_one_user(arena *memory, const neumf *fitted) {
    nn_network *network = nn_network_open(memory, fitted->network->saved);
    neumf self = neumf_declare(network, fitted->with, fitted->item_count);
    for (int at = 0; at < network->count; at++)
        network->parameters[at]->fixed = true;
    network->saved = NULL; /* what follows is new */
    self.users = neumf_tables_new(&self, "newcomer", 1);
    return self;
}

neumf neumf_newcomer(arena *memory, const neumf *fitted, const sparse *liked) {
    neumf self = with_one_user(memory, fitted);
    SCRATCH(scratch);
    nn_tape *tape = nn_tape_new(scratch, self.network, NN_TRAINING, 1);
    nn_optimizer *optimizer = nn_optimizer_new(scratch, self.network, NN_ADAMW, FIRST_RATE);
    generator draws = random_stream(0, 0);
    int32_t users[PAIRS_A_STEP] = {0};
    int32_t items[(1 + NEGATIVES) * PAIRS_A_STEP];
    neural_batch batch = {
        .count = PAIRS_A_STEP, .negatives = NEGATIVES, .users = users, .items = items};
    for (int step = 0; step < STEPS; step++) {
        for (int at = 0; at < PAIRS_A_STEP; at++)
            items[at] = liked->indices[random_below(&draws, sparse_entries(liked))];
        for (int first = PAIRS_A_STEP; first < COUNT_OF(items); first += PAIRS_A_STEP)
            neural_negatives(liked, users, PAIRS_A_STEP, &draws, items + first);
        nn_tape_reset(tape, 0);
        nn_backward(neumf_loss(&self, tape, &batch), 1);
        optimizer->learning_rate = FIRST_RATE * (STEPS - step) / STEPS;
        nn_optimizer_step(optimizer, &tape, 1, 1);
    }
    return self;
}
