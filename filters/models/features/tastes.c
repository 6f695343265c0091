#include "filters/models/features/tastes.h"

#include "filters/math/cells.h"

#include <math.h>

sparse tastes_from_ratings(arena *memory, const sparse *taken, taste_settings with) {
    sparse result = *taken;
    result.values = NEW(memory, float, sparse_entries(taken));
    for (int32_t user = 0; user < taken->rows; user++) {
        double total = sparse_row_sum(taken, user);
        FOR_ENTRIES (at, taken, user)
            result.values[at] = (float)(sparse_value(taken, at) -
                                        (with.centre ? total / sparse_length(taken, user) : 0));
    }
    if (with.unit)
        sparse_normalize(&result);
    return result;
}

/* Moves a sum that is not 0 into the list. */
static void take_sum(cell_list *found, int32_t user, int32_t feature, double *sums) {
    if (sums[feature] != 0)
        cell_list_add(found, user, feature, (float)sums[feature]);
    sums[feature] = 0;
}

sparse tastes_from_items(arena *memory, const sparse *taken, const points *items,
                         taste_settings with) {
    SCRATCH(scratch);
    sparse weights = tastes_from_ratings(scratch, taken, (taste_settings){.centre = with.centre});
    double *sums = NEW(scratch, double, items->width);
    cell_list found = {.memory = memory};
    for (int32_t user = 0; user < weights.rows; user++) {
        double total = 0;
        FOR_ENTRIES (at, &weights, user)
            total += fabsf(weights.values[at]);
        if (total == 0)
            continue;
        FOR_ENTRIES (at, &weights, user)
            points_add_row(items, weights.indices[at], weights.values[at] / total, sums);
        if (items->is_sparse)
            FOR_ENTRIES (at, &weights, user)
                FOR_ENTRIES (entry, &items->sparse, weights.indices[at])
                    take_sum(&found, user, items->sparse.indices[entry], sums);
        else
            for (int32_t feature = 0; feature < items->width; feature++)
                take_sum(&found, user, feature, sums);
    }
    sparse result = cell_list_finish(&found, taken->rows, items->width);
    if (with.unit)
        sparse_normalize(&result);
    return result;
}
