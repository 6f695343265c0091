#include "filters/models/stack/variety.h"

#include "filters/math/neighbors.h"
#include "filters/models/stack/baskets.h"

#include <math.h>

enum {
    COMPANIONS = 20,
    DOUBT = 5, /* baskets added to each item's, so that two rare items are not alike by chance */
    /* A larger basket says little about any two of its items, and costs its size squared. */
    LARGEST_BASKET = 60,
};

/* [baskets, items] */
static sparse basket_items(arena *memory, const diaries *taken, int32_t items, int32_t today) {
    SCRATCH(scratch);
    int64_t entries = taken->starts[taken->users];
    int32_t *basket_of = NEW(scratch, int32_t, entries);
    baskets own = baskets_new(scratch, taken, today, diaries_oldest(taken, today));
    int32_t count = 0;
    for (int32_t user = 0; user < taken->users; user++) {
        baskets_read(&own, user);
        FOR_ENTRIES (at, taken, user) {
            int32_t back = baskets_back(&own, at);
            basket_of[at] = own.list[back].size <= LARGEST_BASKET ? count + back : -1;
        }
        count += own.count;
    }
    return sparse_from_cells(memory, count, items, basket_of, taken->items, entries);
}

sparse variety_companions(arena *memory, const diaries *taken, int32_t items, int64_t cutoff) {
    SCRATCH(scratch);
    sparse by_basket = basket_items(scratch, taken, items, first_day_from(cutoff));
    sparse by_item = sparse_transpose(scratch, &by_basket);
    float *scales = NEW(scratch, float, items);
    for (int32_t item = 0; item < items; item++)
        scales[item] = 1 / sqrtf((float)sparse_length(&by_item, item) + DOUBT);
    sparse nearest = nearest_neighbors(memory, &by_item, &by_basket, scales, COMPANIONS);
    for (int32_t item = 0; item < items; item++)
        FOR_ENTRIES (at, &nearest, item)
            nearest.values[at] *= scales[item];
    return nearest;
}

leaders variety_leaders(const int32_t *items, const float *chances, int32_t count) {
    leaders found = {0};
    shortlist list = shortlist_over(found.best, LEADERS);
    for (int32_t at = 0; at < count; at++)
        shortlist_offer(&list, items[at], chances[at]);
    shortlist_sort(&list);
    found.count = list.count;
    return found;
}

float variety_discount(const sparse *companions, const leaders *ahead, float strength, int32_t item,
                       float chance) {
    float kept = 1;
    for (int32_t at = 0; at < ahead->count; at++) {
        scored leader = ahead->best[at];
        if (leader.score < chance || (leader.score == chance && leader.item >= item))
            break;
        int64_t entry = sparse_find(companions, leader.item, item);
        if (entry >= 0)
            kept *= 1 - strength * sparse_value(companions, entry);
    }
    return chance * kept;
}
