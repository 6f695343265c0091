/* The inner loop of the screen: exact integer products of byte vectors. */
#pragma once

#include <stdint.h>

enum {
    TILE_ITEMS = 64,
    TILE_QUERIES = 4, /* taken at a time */
    QUAD = 4,         /* bytes that one lane multiplies at once */
};

/* Where column `at` of the tile's item `slot` lies. A tile is [depth / QUAD, TILE_ITEMS, QUAD]. */
static inline int32_t tile_position(int32_t slot, int32_t at) {
    return (at / QUAD * TILE_ITEMS + slot) * QUAD + at % QUAD;
}

/* The largest magnitude that a query's bytes may have at the level in use. */
int tile_query_reach(void);

/* Sets bit i of passed[q] if (item i . query q) > limits[q]. `depth` is a multiple of QUAD.
 * queries: [count, depth]; limits, passed: [count]; all with room to round `count` up to
 * TILE_QUERIES. */
void tile_compare(const uint8_t *tile, int32_t depth, const int8_t *queries, int32_t count,
                  const int32_t *limits, uint64_t *passed);
