/* Adds up the gradients that the ranks of a stage found for one step. */
#pragma once

#include "filters/nn/tape.h"
#include "pipes/team.h"

typedef struct nn_exchange nn_exchange;

nn_exchange *nn_exchange_new(arena *memory, const nn_network *network, team ranks, int threads);
/* Gives every rank a tape with the sum of the gradients on all ranks' tapes, which lasts until the
 * next call, and replaces `loss` by its sum too. tapes: [count], which may be none */
nn_tape *nn_exchange_sum(nn_exchange *self, nn_tape *const *tapes, int count, double *loss);
