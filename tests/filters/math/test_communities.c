#include "filters/math/communities.h"
#include "filters/math/random.h"

#include <criterion/criterion.h>

enum { ROWS = 400, COLUMNS = 200, TOWNS = 8, CELLS = 6000 };

/* Checks that it is a permutation, and counts how often the town changes along it. */
static int changes_of_town(const int32_t *order, int32_t count) {
    bool met[ROWS] = {0};
    int changes = 0;
    for (int32_t at = 0; at < count; at++) {
        cr_assert(order[at] >= 0 && order[at] < count && !met[order[at]]);
        met[order[at]] = true;
        changes += at > 0 && order[at] % TOWNS != order[at - 1] % TOWNS;
    }
    return changes;
}

Test(communities, interleaved_towns_are_drawn_apart) {
    SCRATCH(memory);
    int32_t row_of[CELLS];
    int32_t column_of[CELLS];
    generator draws = random_stream(1, 0);
    for (int at = 0; at < CELLS; at++) {
        row_of[at] = 1 + (int32_t)random_below(&draws, ROWS - 1); /* row 0 stays empty */
        column_of[at] = (int32_t)random_below(&draws, COLUMNS);
        if (at % 10)
            column_of[at] += row_of[at] % TOWNS - column_of[at] % TOWNS;
    }
    sparse cells = sparse_from_cells(memory, ROWS, COLUMNS, row_of, column_of, CELLS);
    community_order order = communities_find(memory, &cells);
    cr_assert_lt(changes_of_town(order.rows, ROWS), 3 * TOWNS);
    cr_assert_lt(changes_of_town(order.columns, COLUMNS), 3 * TOWNS);
}
