#include "filters/math/trees/bins.h"
#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>

/* [count]: the codes of one input, by bins chosen from all its values. */
static uint8_t *codes_of(arena *memory, const float *values, int32_t count, int32_t most) {
    int32_t *rows = NEW(memory, int32_t, count);
    for (int32_t at = 0; at < count; at++)
        rows[at] = at;
    bins chosen = bins_choose(memory, values, 1, rows, count, most);
    uint8_t *codes = NEW(memory, uint8_t, count);
    bins_encode(&chosen, values, count, codes, count);
    return codes;
}

Test(bins, few_values_get_one_each) {
    SCRATCH(memory);
    const float values[] = {1, NAN, FLT_MAX, -FLT_MAX, nextafterf(1, 2), 0, -0.0F, 1, 1, 1};
    const uint8_t expected[] = {3, 0, 5, 1, 4, 2, 2, 3, 3, 3};
    AT_EVERY_LEVEL(level)
    cr_assert_arr_eq(codes_of(memory, values, COUNT_OF(values), 5), expected, sizeof expected);
}

Test(bins, a_common_value_leaves_the_other_bins_to_the_rest) {
    SCRATCH(memory);
    enum { COUNT = 10000, RARE = 900 };
    float *values = NEW(memory, float, COUNT);
    for (int at = 0; at < RARE; at++)
        values[at] = (float)(at < 300 ? -1 - at : at * at);
    const uint8_t *codes = codes_of(memory, values, COUNT, 10);
    int sizes[MOST_BINS + 1] = {0};
    for (int at = 0; at < COUNT; at++)
        sizes[codes[at]]++;
    for (int code = 1; code <= 10; code++)
        cr_assert_eq(sizes[code], code == 4 ? COUNT - RARE : 100, "bin %d: %d", code, sizes[code]);
}
