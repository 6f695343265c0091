#include "filters/math/shortlist.h"
#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <math.h>

enum { ITEMS = 205 };

/* Counts, for each allowed item, the allowed items that beat it. */
static void check_list(const shortlist *list, const float *scores, const bool *allowed) {
    int32_t expected = 0;
    for (int32_t item = 0; item < ITEMS; item++) {
        int32_t place = 0;
        for (int32_t other = 0; other < ITEMS; other++)
            place += allowed[other] && (scores[other] > scores[item] ||
                                        (scores[other] == scores[item] && other < item));
        if (allowed[item] && place < list->capacity) {
            cr_assert_eq(list->entries[place].item, item);
            expected++;
        }
    }
    cr_assert_eq(list->count, expected);
}

Test(shortlist, keeps_the_best_allowed_items_in_any_order_of_offers) {
    SCRATCH(memory);
    static const int32_t excluded[] = {0, 31, 32, 100, ITEMS - 1};
    const float *noise = normal_matrix(memory, 1, ITEMS, 1).values;
    float scores[ITEMS];
    uint8_t denied[ITEMS];
    bool allowed[ITEMS];
    for (int32_t item = 0; item < ITEMS; item++) {
        scores[item] = item % 50 == 3 ? NAN : roundf(3 * noise[item]);
        denied[item] = item % 7 == 1;
        allowed[item] = !denied[item] && !isnan(scores[item]);
    }
    for (int at = 0; at < COUNT_OF(excluded); at++)
        allowed[excluded[at]] = false;

    AT_EVERY_LEVEL(level) {
        for (int32_t capacity = 0; capacity < 2 * ITEMS; capacity = 2 * capacity + 1) {
            shortlist *list = shortlists_new(memory, 1, capacity);
            list->excluded = excluded;
            list->excluded_count = COUNT_OF(excluded);
            list->denied = denied;
            shortlist_offer_range(list, 70, scores + 70, ITEMS - 70);
            shortlist_offer_range(list, 0, scores, 70);
            shortlist_sort(list);
            check_list(list, scores, allowed);
        }
    }
}
