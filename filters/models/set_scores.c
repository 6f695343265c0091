#include "filters/models/set_scores.h"

#include "filters/math/sort.h"

#include <math.h>

/* A fallback's score lies just below 0, which beats most logits and any distance. A set would then
 * gain by holding an item that the model knows nothing of. */
static void lower_fallbacks(float *scores, const bool *fallback, int32_t count) {
    float lowest = 0;
    for (int32_t at = 0; at < count; at++)
        lowest = fallback[at] ? lowest : fminf(lowest, scores[at]);
    for (int32_t at = 0; at < count; at++)
        scores[at] += fallback[at] ? lowest : 0;
}

ranked_set *sets_rank(arena *memory, const sparse *members, float *scores, const bool *fallback) {
    SCRATCH(scratch);
    lower_fallbacks(scores, fallback, members->columns);
    int32_t count = members->rows;
    ranked_set *sums = NEW(scratch, ranked_set, count);
    keyed_row *order = NEW(scratch, keyed_row, 2 * (int64_t)count);
    for (int32_t set = 0; set < count; set++) {
        sums[set].set = set;
        FOR_ENTRIES (at, members, set) {
            sums[set].score += scores[members->indices[at]];
            sums[set].fallbacks += fallback[members->indices[at]];
        }
        order[set] = (keyed_row){sort_key(-sums[set].score), set};
    }
    sort_rows(order, order + count, count);
    ranked_set *ranked = NEW(memory, ranked_set, count);
    for (int32_t at = 0; at < count; at++) {
        ranked[at] = sums[order[at].row];
        bool tied = at > 0 && ranked[at].score == ranked[at - 1].score;
        ranked[at].rank = tied ? ranked[at - 1].rank : at + 1;
    }
    return ranked;
}
