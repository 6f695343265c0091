#include "filters/math/random.h"
#include "filters/math/sort.h"
#include "pipes/arena.h"

#include <criterion/criterion.h>
#include <math.h>

static int by_key_then_row(const void *left, const void *right) {
    const keyed_row *first = left;
    const keyed_row *second = right;
    if (first->key != second->key)
        return first->key < second->key ? -1 : 1;
    return first->row - second->row;
}

/* Keys of every spread: few values, all 64 bits, and magnitudes that differ wildly. */
static int64_t draw_key(generator *draws, int style) {
    uint64_t bits = random_bits(draws);
    if (style == 0)
        return (int64_t)(bits % 5) - 2;
    return style == 1 ? (int64_t)bits : (int64_t)bits >> random_below(draws, 64);
}

Test(sort, agrees_with_qsort_and_is_stable) {
    const int32_t counts[] = {0, 1, 24, 25, 300, 50000};
    generator draws = random_stream(2, 0);
    for (int trial = 0; trial < 3 * COUNT_OF(counts); trial++) {
        SCRATCH(scratch);
        int32_t count = counts[trial / 3];
        keyed_row *rows = NEW(scratch, keyed_row, count);
        for (int32_t row = 0; row < count; row++)
            rows[row] = (keyed_row){draw_key(&draws, trial % 3), row};
        keyed_row *expected = arena_copy(scratch, rows, (size_t)count * sizeof *rows);
        qsort(expected, (size_t)count, sizeof *rows, by_key_then_row);
        sort_rows(rows, NEW(scratch, keyed_row, count), count);
        int32_t misplaced = 0;
        for (int32_t at = 0; at < count; at++)
            misplaced += rows[at].row != expected[at].row;
        cr_expect_eq(misplaced, 0, "%d rows of style %d", count, trial % 3);
    }
}

Test(sort, keys_order_as_their_numbers) {
    const double rising[] = {-INFINITY, -1e300, -1, -5e-324, 0, 5e-324, 0.5, 1e300, INFINITY};
    for (int at = 1; at < COUNT_OF(rising); at++)
        cr_expect_lt(sort_key(rising[at - 1]), sort_key(rising[at]));
    for (int at = 0; at < COUNT_OF(rising); at++)
        cr_expect_eq(sort_number(sort_key(rising[at])), rising[at]);
    cr_expect_eq(sort_key(-0.0), sort_key(0.0));
}
