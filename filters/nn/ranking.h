/* Scores and losses for learning to rank.
 *
 * BPR is nn_bpr(liked scores, other scores). Sampled softmax is the same loss with the log
 * partition of the negatives as the other score, since
 *     -log(e^liked / (e^liked + sum of e^negative)) = softplus(log(sum of e^negative) - liked). */
#pragma once

#include "filters/math/sparse.h"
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

/* Items that some queries like, and items drawn from the catalogue to stand for all the others. */
typedef struct {
    int32_t liked;         /* pairs of a query and an item; at least 1 */
    const int32_t *askers; /* [liked]: each pair's row of the queries */
    int32_t drawn;         /* at least 1. All queries share them, and they may repeat. */
    const int32_t *items;  /* [liked + drawn]: the pairs' items, then those drawn */
    /* [drawn]: the log of how often each is expected among the draws, log(drawn * its chance).
     * NULL for zeros: with the whole catalogue as the draws, the softmax is exact. */
    const float *log_expected;
    /* [queries, any]: further items that are no negatives for a query, in any order; or NULL */
    const sparse *known;
} nn_sample;

/* The mean over the liked pairs of  -log(e^s / (e^s + sum of e^(s_drawn - log_expected))):  [1, 1].
 * The sum leaves out accidental hits: the items that the query likes or knows. It is found once
 * for each query, however many pairs that has. The scores s are liked: [sample.liked, 1], and
 * drawn: [queries, sample.drawn]. */
nn_value *nn_sampled_softmax(nn_value *liked, nn_value *drawn, nn_sample sample);
