#include "filters/math/cells.h"
#include "filters/math/random.h"

#include <criterion/criterion.h>

enum { ROWS = 2000, COLUMNS = 30, CELLS = ROWS * COLUMNS };

/* Whole numbers, so that no sum depends on its order. */
static void check_against_dense(bool threaded, int cells) {
    SCRATCH(scratch);
    generator draws = random_stream(7, (uint64_t)cells);
    float *sums = NEW(scratch, float, CELLS);
    cell_list list = {.memory = scratch, .threaded = threaded};
    for (int at = 0; at < cells; at++) {
        int32_t cell = (int32_t)random_below(&draws, CELLS);
        float value = (float)(1 + random_below(&draws, 9));
        sums[cell] += value;
        cell_list_add(&list, cell / COLUMNS, cell % COLUMNS, value);
    }
    sparse found = cell_list_finish(&list, ROWS, COLUMNS);
    int64_t entry = 0;
    int faults = 0;
    for (int32_t cell = 0; cell < CELLS; cell++) {
        faults += cell % COLUMNS == 0 && found.starts[cell / COLUMNS] != entry;
        if (sums[cell] == 0)
            continue;
        faults += found.indices[entry] != cell % COLUMNS || found.values[entry] != sums[cell];
        entry++;
    }
    cr_assert_eq(faults, 0, "%d cells", cells);
    cr_assert_eq(sparse_entries(&found), entry);
}

Test(cells, come_out_in_order_with_repeats_added_up) {
    for (int cells = 0; cells < 300000; cells = 10 * cells + 2) {
        check_against_dense(false, cells);
        check_against_dense(true, cells);
    }
}
