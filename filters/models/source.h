/* The other catalogue of a cross-domain model. The model's own users, items and histories are
 * those of the target, which it recommends from. The source only tells it about people.
 *
 * A user id names the same person in both. An item id does not, unless `shared_items` says so. */
#pragma once

#include "filters/models/histories.h"

typedef struct {
    dictionary *users; /* both in the order of their ids */
    dictionary *items;
    feedback feedback;
    histories taken; /* [its users, its items] */
    bool shared_items;
    const int32_t *user_of; /* [the target's users]: each one's number here, or NO_CODE */
    const int32_t *item_of; /* [the target's items]: likewise */
} source_domain;

/* What a query holds of the source. seen: [queries, its items] */
const histories *source_histories(arena *memory, const source_domain *self, sparse seen);

/* Whether a history in one can be read in the other: they have the same items, and values of one
 * kind unless either has none. */
bool source_is_alike(const source_domain *left, const source_domain *right);

/* Fills `user_of` and `item_of` from the ids of the target. */
void source_align(arena *memory, source_domain *self, const dictionary *users,
                  const dictionary *items);
