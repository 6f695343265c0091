/* Gradient steps, as PyTorch's AdamW and SGD take them. Of a parameter that goes `by_rows`, only
 * the rows with a gradient are touched: their moments, their decay and their values. */
#pragma once

#include "filters/nn/tape.h"

typedef enum { NN_ADAMW, NN_SGD, NN_MOMENTUM } nn_optimizer_kind;
/* "adamw", "sgd", "momentum", NULL */
extern const char *const nn_optimizer_names[];

typedef struct {
    const nn_network *network;
    nn_optimizer_kind kind;
    double learning_rate;
    double decay; /* each step shrinks a weight by learning_rate * decay of itself */
    double clip;  /* a longer gradient is scaled down to this length; 0 for none */
    int64_t steps;
    float **moments; /* [parameters][nn_moment_count, rows, width] */
} nn_optimizer;

/* How many numbers it keeps for each weight. */
int nn_moment_count(nn_optimizer_kind kind);

nn_optimizer *nn_optimizer_new(arena *memory, const nn_network *network, nn_optimizer_kind kind,
                               double learning_rate);
/* One step down the sum of the tapes' gradients, added in that order. It uses them up. */
void nn_optimizer_step(nn_optimizer *self, nn_tape *const *tapes, int count, int threads);
