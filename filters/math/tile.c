#include "filters/math/tile.h"

#include "filters/math/vector.h"

#ifdef __x86_64__
#include <immintrin.h>

/* count: a constant, at most TILE_QUERIES */
FOR_AVX512 INLINE void compare_avx512(const uint8_t *tile, int64_t depth, const int8_t *queries,
                                      const int count, const int32_t *limits, uint64_t *passed) {
    enum { WIDE = 16, PARTS = TILE_ITEMS / WIDE };
    __v16si sums[TILE_QUERIES][PARTS] = {0};
    for (int64_t at = 0; at < depth; at += QUAD) {
        const __m512i_u *items = (const __m512i_u *)(tile + at * TILE_ITEMS);
        for (int query = 0; query < count; query++) {
            __m512i quad = _mm512_broadcastd_epi32(_mm_loadu_si32(queries + query * depth + at));
            for (int part = 0; part < PARTS; part++)
                sums[query][part] =
                    (__v16si)_mm512_dpbusd_epi32((__m512i)sums[query][part], items[part], quad);
        }
    }
#pragma GCC unroll 4
    for (int query = 0; query < count; query++) {
        __m512i limit = _mm512_set1_epi32(limits[query]);
        __mmask16 bits[PARTS];
        for (int part = 0; part < PARTS; part++)
            bits[part] = _mm512_cmpgt_epi32_mask((__m512i)sums[query][part], limit);
        passed[query] =
            _mm512_kunpackd(_mm512_kunpackw(bits[3], bits[2]), _mm512_kunpackw(bits[1], bits[0]));
    }
}

FOR_AVX512 static void compare_all_avx512(const uint8_t *tile, int64_t depth, const int8_t *queries,
                                          int32_t count, const int32_t *limits, uint64_t *passed) {
    if (count == 1) {
        compare_avx512(tile, depth, queries, 1, limits, passed);
        return;
    }
    for (int64_t at = 0; at < count; at += TILE_QUERIES)
        compare_avx512(tile, depth, queries + at * depth, TILE_QUERIES, limits + at, passed + at);
}

FOR_AVX2 static uint64_t compare_avx2(const uint8_t *tile, int64_t depth, const int8_t *query,
                                      int32_t limit) {
    enum { PARTS = TILE_ITEMS / LANES };
    __v8si sums[PARTS] = {0};
    for (int64_t at = 0; at < depth; at += QUAD) {
        const __m256i_u *items = (const __m256i_u *)(tile + at * TILE_ITEMS);
        __m256i quad = _mm256_broadcastd_epi32(_mm_loadu_si32(query + at));
        for (int part = 0; part < PARTS; part++)
            sums[part] += (__v8si)_mm256_madd_epi16(_mm256_maddubs_epi16(items[part], quad),
                                                    _mm256_set1_epi16(1));
    }
    uint64_t passed = 0;
    for (int part = 0; part < PARTS; part++)
        passed |= (uint64_t)_mm256_movemask_ps((__m256)(sums[part] > limit)) << (part * LANES);
    return passed;
}
#endif

static uint64_t compare_plain(const uint8_t *tile, int64_t depth, const int8_t *query,
                              int32_t limit) {
    int32_t sums[TILE_ITEMS] = {0};
    for (int64_t at = 0; at < depth; at += QUAD)
        for (int slot = 0; slot < TILE_ITEMS; slot++)
            for (int byte = 0; byte < QUAD; byte++)
                sums[slot] += tile[at * TILE_ITEMS + tile_position(slot, byte)] * query[at + byte];
    uint64_t passed = 0;
    for (int slot = 0; slot < TILE_ITEMS; slot++)
        passed |= (uint64_t)(sums[slot] > limit) << slot;
    return passed;
}

/* AVX2 adds two products in 16 bits: 2 * 255 * 64 just fits. */
int tile_query_reach(void) {
    return vector_level_in_use == LEVEL_AVX2 ? 64 : INT8_MAX;
}

void tile_compare(const uint8_t *tile, int32_t depth, const int8_t *queries, int32_t count,
                  const int32_t *limits, uint64_t *passed) {
    switch (vector_level_in_use) {
#ifdef __x86_64__
    case LEVEL_AVX512:
        compare_all_avx512(tile, depth, queries, count, limits, passed);
        break;
    case LEVEL_AVX2:
        for (int64_t at = 0; at < count; at++)
            passed[at] = compare_avx2(tile, depth, queries + at * depth, limits[at]);
        break;
#endif
    default:
        for (int64_t at = 0; at < count; at++)
            passed[at] = compare_plain(tile, depth, queries + at * depth, limits[at]);
    }
}
