/* popular: score(user, item) = the number of users who liked the item. */

#include "filters/models/model.h"

static void rank(const model *self, const queries *asked, shortlist *lists) {
    for (int32_t query = 0; query < asked->count; query++) {
        shortlist *list = &lists[query];
        for (int32_t at = 0; at < self->items->count && list->count < list->capacity; at++) {
            int32_t item = self->by_popularity[at];
            shortlist_offer(list, item, self->popularity[item]);
        }
    }
}

static void score(const model *self, const queries *asked, const sparse *candidates,
                  float *scores) {
    (void)asked;
    for (int64_t at = 0; at < sparse_entries(candidates); at++)
        scores[at] = self->popularity[candidates->indices[at]];
}

const model_kind popular_model = {
    .name = "popular",
    .summary = "Recommend what the most users liked",
    .details = "An item's score is the number of distinct users who liked it. Everyone gets the "
               "same list, less what they have seen. It is the yardstick that any other model "
               "must beat.",
    .rank = rank,
    .score = score,
};
