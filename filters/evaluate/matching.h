/* Lines each user's list up against their truth, one user at a time. */
#pragma once

#include "filters/evaluate/metrics.h"
#include "filters/evaluate/truth.h"
#include "filters/math/sort.h"

typedef struct {
    pair_rows truth;
    pair_rows answers;
    bool has_ranks;   /* otherwise the answers are candidates, in the order of their `score` */
    int64_t repeated; /* rows so far that list an item again for one user */

    /* Of the latest user. */
    keyed_row *list; /* [2 * the longest list]: best first, with items in place of rows */
    tie *ties;       /* [the longest list] */
    int32_t tie_count;
    int32_t relevant;

    int32_t turn;          /* counts the users taken, from 1 */
    double *places;        /* [answers' rows]: ranks, or scores */
    int32_t *relevant_to;  /* [items]: the latest turn in which the item is relevant */
    int32_t *listed_for;   /* [items]: likewise, in which it is listed */
    const double *ratings; /* [truth's rows], if graded */
    double *gains;         /* [items]: in the turn of `relevant_to` */
    double *best;          /* [the most rows of a user in the truth]: one user's gains */
} matching;

status matching_start(arena *memory, const pair_rows *truth, const pair_rows *answers, bool graded,
                      matching *self);
void matching_take(matching *self, int32_t user);
/* Of the latest user. METRIC_GRADED is 0 unless it is graded. */
void matching_metrics(const matching *self, int64_t k, double values[METRIC_COUNT]);

typedef struct {
    double binary;
    double graded;
} mean_ndcg;

/* Means over the truth's users, as evaluate.ranking gives them. */
status matching_ndcg(const pair_rows *truth, const pair_rows *answers, int64_t k, mean_ndcg *means);
