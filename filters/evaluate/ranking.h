/* NDCG, for an evaluator that reports it beside other metrics. */
#pragma once

#include "filters/evaluate/truth.h"

typedef struct {
    double binary;
    double graded;
} mean_ndcg;

/* Means over the truth's users, as evaluate.ranking gives them. The answers are in the order of
 * their column `rank`, or else of `score`. */
status ranking_ndcg(const pair_rows *truth, const pair_rows *answers, int64_t k, mean_ndcg *means);
