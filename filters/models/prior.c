#include "filters/models/prior.h"

#include "filters/models/answer.h"

#include <math.h>
#include <sys/param.h>

enum { RATINGS_AT_MEAN = 5, PROBES = 16 };

static double row_offset(const rating_prior *self, const sparse *ratings, int32_t row) {
    double total = 0;
    FOR_ENTRIES (at, ratings, row)
        total += ratings->values[at] - self->mean;
    return total / (sparse_length(ratings, row) + RATINGS_AT_MEAN);
}

const rating_prior *prior_fit(arena *memory, const model *trained) {
    if (!trained->kind->predicts_ratings)
        return NULL;
    SCRATCH(scratch);
    const sparse *ratings = &trained->taken.seen;
    rating_prior *self = NEW(memory, rating_prior, 1);
    *self = (rating_prior){
        INFINITY, -INFINITY, 0, ratings->columns, NEW(memory, double, ratings->columns), trained};
    for (int64_t at = 0; at < sparse_entries(ratings); at++) {
        self->lowest = MIN(self->lowest, ratings->values[at]);
        self->highest = MAX(self->highest, ratings->values[at]);
        self->mean += ratings->values[at] / (double)sparse_entries(ratings);
    }
    sparse by_item = sparse_transpose(scratch, ratings);
    for (int32_t item = 0; item < by_item.rows; item++)
        self->item_offsets[item] = row_offset(self, &by_item, item);
    return self;
}

double prior_offset(const rating_prior *self, const queries *asked) {
    const model *trained = self->trained;
    if (!trained->source || sparse_length(&asked->taken.seen, 0) > 0)
        return row_offset(self, &asked->taken.seen, 0);
    int32_t count = MIN(PROBES, self->items);
    sparse probes = sparse_from_cells(asked->memory, 1, self->items, (int32_t[PROBES]){0},
                                      trained->by_popularity, count);
    float scores[PROBES];
    bool fallback[PROBES];
    answer_pairs(trained, asked, &probes, scores, fallback);
    double total = 0;
    for (int32_t at = 0; at < count; at++) {
        int32_t item = probes.indices[at];
        if (!fallback[at])
            total += scores[at] - model_lift(trained, item) - self->mean - self->item_offsets[item];
    }
    return total / count;
}

float prior_rating(const rating_prior *self, double user_offset, scored answer, bool fallback) {
    double rating = answer.score;
    if (fallback)
        rating = self->mean + user_offset +
                 (answer.item < self->items ? self->item_offsets[answer.item] : 0);
    else
        rating -= model_lift(self->trained, answer.item);
    return (float)MIN(MAX(rating, self->lowest), self->highest);
}
