#include "filters/math/floats.h"
#include "filters/math/tile.h"
#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <math.h>

Test(vector, dot_and_norm_are_right_at_any_length_and_address) {
    SCRATCH(memory);
    matrix pair = normal_matrix(memory, 2, 101, 1);
    const float *left = matrix_row(&pair, 0);
    const float *right = matrix_row(&pair, 1);
    AT_EVERY_LEVEL(level) {
        for (int32_t count = 0; count <= pair.width; count++) {
            cr_assert_lt(fabs(vector_dot(left, right, count) - exact_dot(left, right, count)),
                         1e-5);
            cr_assert_lt(fabs(vector_norm(right, count) - sqrt(exact_dot(right, right, count))),
                         1e-12);
        }
    }
}

Test(floats, stretch_maps_the_range_and_puts_equal_values_in_the_middle) {
    enum { LONGEST = 70 };
    float out[LONGEST];
    float falling[LONGEST];
    for (int at = 0; at < LONGEST; at++)
        falling[at] = (float)(9 - 2 * at);
    AT_EVERY_LEVEL(level) {
        for (int count = 1; count <= LONGEST; count++) {
            floats_stretch(out, falling, count, 1, 5);
            for (int at = 0; at < count; at++)
                cr_assert_float_eq(out[at], count == 1 ? 3 : 5 - 4.0 * at / (count - 1), 1e-6);
        }
    }
}

enum { DEPTH = 20, QUERIES = 7, ROOM = 8 };

static int32_t tile_product(const uint8_t *tile, int32_t slot, const int8_t *query) {
    int32_t sum = 0;
    for (int32_t at = 0; at < DEPTH; at++)
        sum += tile[tile_position(slot, at)] * query[at];
    return sum;
}

/* Half of the bytes are as large as they may be, where 16-bit sums would saturate. */
static int extreme_or_random(generator *draws, int least, int most) {
    if (random_below(draws, 2))
        return random_below(draws, 2) ? least : most;
    return least + (int)random_below(draws, most - least + 1);
}

Test(tile, compares_exact_products) {
    generator draws = random_stream(2, 0);
    uint8_t tile[DEPTH * TILE_ITEMS];
    for (int at = 0; at < COUNT_OF(tile); at++)
        tile[at] = (uint8_t)extreme_or_random(&draws, 0, UINT8_MAX);
    AT_EVERY_LEVEL(level) {
        int8_t queries[ROOM * DEPTH];
        for (int at = 0; at < COUNT_OF(queries); at++)
            queries[at] =
                (int8_t)extreme_or_random(&draws, -tile_query_reach(), tile_query_reach());
        for (int32_t edge = 0; edge < 2 * TILE_ITEMS; edge++) {
            int32_t limits[ROOM] = {0};
            uint64_t passed[ROOM];
            for (int64_t query = 0; query < QUERIES; query++)
                limits[query] = tile_product(tile, edge / 2, queries + query * DEPTH) - edge % 2;
            tile_compare(tile, DEPTH, queries, QUERIES, limits, passed);
            for (int64_t query = 0; query < QUERIES; query++) {
                uint64_t expected = 0;
                for (int32_t slot = 0; slot < TILE_ITEMS; slot++)
                    if (tile_product(tile, slot, queries + query * DEPTH) > limits[query])
                        expected |= (uint64_t)1 << slot;
                cr_assert_eq(passed[query], expected, "level %d", level);
            }
        }
    }
}
