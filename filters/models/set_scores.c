#include "filters/models/set_scores.h"

#include "filters/math/sort.h"

ranked_set *sets_rank(arena *memory, const sparse *members, const float *scores,
                      const bool *fallback) {
    SCRATCH(scratch);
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
