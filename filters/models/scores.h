/* For a kind that works out a query's scores for all items together. It hands them to a sink, and
 * so one function serves as its `rank`, its `score` and its `similar`, with the same bits. */
#pragma once

#include "filters/models/model.h"

/* Either lists to offer items to, or candidates whose scores are wanted. */
typedef struct {
    shortlist *lists;         /* [queries] */
    const sparse *candidates; /* [queries, items] */
    float *scores;            /* [the candidates' entries] */
} score_sink;

/* Takes a query's scores for the items first .. first + count). */
void sink_take(const score_sink *self, int32_t query, int32_t first, const float *scores,
               int32_t count);

/* What such a kind keeps at the head of its state. */
typedef struct {
    void (*score_all)(const void *state, const queries *asked, const score_sink *sink);
    /* Weighs each liked item by its term of the score. May be NULL. */
    void (*explain)(const void *state, const inquiry *asked);
} full_scorer;

/* The scoring callbacks of a model_kind. The items like an item are those that would be
 * recommended to someone who liked only it. */
#define SCORED_IN_FULL                                                                             \
    .rank = full_rank, .score = full_score, .similar = full_similar, .explain = full_explain

void full_rank(const model *self, const queries *asked, shortlist *lists);
void full_score(const model *self, const queries *asked, const sparse *candidates, float *scores);
void full_similar(const model *self, arena *scratch, const int32_t *items, int32_t count,
                  shortlist *lists);
void full_explain(const model *self, const inquiry *asked);
