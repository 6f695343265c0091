/* Scores and losses for learning to rank.
 *
 * BPR is nn_bpr(liked scores, other scores). Sampled softmax is the same loss with the log
 * partition of the negatives as the other score, since
 *     -log(e^liked / (e^liked + sum of e^negative)) = softplus(log(sum of e^negative) - liked). */
#pragma once

#include "filters/nn/tape.h"

/* scale * the dot product of the rows left[i] and right[i]: [count, 1] */
nn_value *nn_pair_dots(nn_value *vectors, const int32_t *left, const int32_t *right, int32_t count,
                       float scale);

/* Cuts both inputs evenly into `groups` runs of rows. Gives each query's
 * log(sum of exp(scale * query . key + the key's offset)) over the keys of its own group:
 * [queries->rows, 1]. The products are found a block at a time and never stored. There is a key for
 * each group. offsets: [keys->rows] */
nn_value *nn_log_partition(nn_value *queries, nn_value *keys, const float *offsets, int32_t groups,
                           float scale);

/* The mean of softplus(other - liked): [1, 1]. liked: [count, 1]; others: [k * count, 1], whose
 * row r is compared with the liked row r % count. */
nn_value *nn_bpr(nn_value *liked, nn_value *others);
