#include "filters/evaluate/coverage.h"

#include "filters/math/codes.h"

static void mark_shown(const matching *lists, int64_t k, double *unshown) {
    int64_t passed = 0;
    for (int32_t at = 0; at < lists->tie_count && passed < k; at++) {
        int32_t size = lists->ties[at].size;
        double left_out = passed + size <= k ? 0 : 1 - (double)(k - passed) / size;
        for (int32_t place = 0; place < size; place++)
            unshown[lists->list[passed++].row] *= left_out;
    }
}

/* [k.count, items]: the chance that no user's top k holds the item. The rounding of each product
 * depends on the order of the users, so replicas do not share this pass. */
static const double *chances_unshown(arena *memory, matching *lists, const table *users,
                                     integer_list k) {
    int64_t items = lists->answers.items->words->count;
    double *unshown = NEW(memory, double, items *k.count);
    for (int64_t at = 0; at < items * k.count; at++)
        unshown[at] = 1;
    for (int64_t row = 0; row < users->rows; row++) {
        matching_take(lists, users->columns[0]->codes[row]);
        for (int64_t cut = 0; cut < k.count; cut++)
            mark_shown(lists, k.values[cut], unshown + cut * items);
    }
    return unshown;
}

status coverage_measure(stage *self, matching *lists, const table *users, integer_list k,
                        double *coverage) {
    const double *unshown = chances_unshown(stage_arena(self), lists, users, k);
    alignment catalogue = {.memory = stage_arena(self), .to = lists->answers.items->words};
    bool *counted = NULL;
    int64_t size = 0;
    for (;;) {
        table *batch;
        TRY(stage_next(self, "train", &batch));
        if (!batch)
            break;
        const column *items = table_find(batch, "item");
        TRY(codes_require_space(lists->truth.items, "truth", items, "train"));
        alignment_update(&catalogue, items->words);
        counted = arena_reserve(stage_arena(self), counted, (size_t)items->words->count, 1);
        for (int64_t row = 0; row < batch->rows; row++) {
            int32_t code = items->codes[row];
            if (code == NO_CODE || counted[code])
                continue;
            counted[code] = true;
            size++;
            int32_t item = aligned_code(&catalogue, code);
            for (int64_t cut = 0; cut < k.count && item != NO_CODE; cut++)
                coverage[cut] += 1 - unshown[cut * catalogue.to->count + item];
        }
    }
    if (size == 0)
        return refuse("`train` has no items to measure coverage by");
    for (int cut = 0; cut < k.count; cut++)
        coverage[cut] /= (double)size;
    return OK;
}
