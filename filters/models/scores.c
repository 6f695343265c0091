#include "filters/models/scores.h"

#include <math.h>

void sink_take(const score_sink *self, int32_t query, int32_t first, const float *scores,
               int32_t count) {
    if (self->lists) {
        shortlist_offer_range(&self->lists[query], first, scores, count);
        return;
    }
    const sparse *wanted = self->candidates;
    int64_t at = wanted->starts[query];
    at += sorted_below(wanted->indices + at, sparse_length(wanted, query), first);
    for (; at < wanted->starts[query + 1] && wanted->indices[at] - first < count; at++)
        self->scores[at] = scores[wanted->indices[at] - first];
}

static void score_all(const model *self, const queries *asked, const score_sink *sink) {
    const full_scorer *scorer = self->state;
    scorer->score_all(self->state, asked, sink);
}

void full_rank(const model *self, const queries *asked, shortlist *lists) {
    score_all(self, asked, &(score_sink){.lists = lists});
}

void full_score(const model *self, const queries *asked, const sparse *candidates, float *scores) {
    for (int64_t at = 0; at < sparse_entries(candidates); at++)
        scores[at] = NAN;
    score_all(self, asked, &(score_sink){.candidates = candidates, .scores = scores});
}

void full_similar(const model *self, arena *scratch, const int32_t *items, int32_t count,
                  shortlist *lists) {
    sparse single = sparse_of_singles(scratch, items, count, self->items->count);
    int32_t *nobody = NEW(scratch, int32_t, count);
    for (int32_t at = 0; at < count; at++)
        nobody[at] = NO_CODE;
    full_rank(self, &(queries){scratch, count, nobody, {single, single}}, lists);
}

void full_explain(const model *self, const inquiry *asked) {
    const full_scorer *scorer = self->state;
    if (scorer->explain)
        scorer->explain(self->state, asked);
}
