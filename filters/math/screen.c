/* Items are rounded to bytes and packed in tiles, longest first. With a query u scaled to length 1,
 * and u~ and v~ for rounded vectors,
 *
 *     u . v  <=  |v|                                      ends a query's search, and
 *     u . v  <=  u~ . v~ + |v - v~| + |u - u~| |v~|       rules out most items before that.
 *
 * Whatever could still reach a list's bar is scored in floats. With bonuses, a sum reaches the bar
 * only if the product or the bonus reaches half of it, so the two are searched in turn. */

#include "filters/math/screen_tiles.h"

#include <float.h>
#include <string.h>

enum { BLOCK = 256 }; /* queries that go through the tiles together */

/* The queries of a block that are still searching. */
typedef struct {
    int32_t count;
    matrix *bonuses;             /* or NULL */
    const uint64_t *excluded;    /* [tiles]: a bit for each item that no list wants; or NULL */
    int8_t *bytes;               /* [BLOCK, depth] */
    int32_t query[BLOCK];        /* its place in the block */
    double per_score[BLOCK];     /* 1 / (its length * unit) */
    float needed[BLOCK];         /* the least u . v that could get into its list */
    float error[BLOCK];          /* |u - u~| */
    float bytes_per_unit[BLOCK]; /* u~ = bytes / this */
    int32_t shift[BLOCK];        /* what ITEM_ZERO adds to each of its integer products */
} searches;

float screen_score(const screen *self, const float *query, int32_t item) {
    float product = vector_dot(query, matrix_row(&self->items, item), self->items.width);
    return product > self->ceiling ? self->ceiling : product;
}

/* FLT_MIN covers products that underflow. */
INLINE float needed_for(const searches *open, int32_t at, const shortlist *list) {
    float bar = open->bonuses && list->bar > 0 ? list->bar / 2 : list->bar;
    return (float)(((double)bar - FLT_MIN) * open->per_score[at]);
}

/* Makes the bonus NaN, so that the pair is offered only once. */
static void offer_raised(const screen *self, const float *query, int32_t item, float *bonus,
                         shortlist *list) {
    if (isnan(*bonus))
        return;
    float score = screen_raised_score(self, query, item, *bonus);
    *bonus = NAN;
    if (score != 0)
        shortlist_offer(list, item, score);
}

INLINE void begin_search(const screen *self, searches *open, int32_t query, const float *vector,
                         const shortlist *list) {
    int32_t at = open->count++;
    int32_t width = self->items.width;
    int8_t *bytes = open->bytes + (int64_t)at * self->depth;
    double length = fmax(vector_norm(vector, width), FLT_MIN);
    double scale = (double)tile_query_reach() / fmaxf(largest_magnitude(vector, width), FLT_MIN);
    open->query[at] = query;
    open->per_score[at] = 1 / (length * self->unit);
    open->needed[at] = needed_for(open, at, list);
    open->bytes_per_unit[at] = (float)(scale * length);
    open->error[at] = round_to_bytes(vector, width, scale, bytes) / open->bytes_per_unit[at];
    int32_t sum = 0;
    for (int32_t byte = 0; byte < width; byte++)
        sum += bytes[byte];
    open->shift[at] = ITEM_ZERO * sum;
}

/* Drops the searches that no item of this length or less can satisfy. */
INLINE void end_searches(const screen *self, searches *open, float length) {
    for (int64_t at = open->count - 1; at >= 0; at--) {
        if (open->needed[at] <= length)
            continue;
        int64_t last = --open->count;
        memmove(open->bytes + at * self->depth, open->bytes + last * self->depth, self->depth);
        open->query[at] = open->query[last];
        open->per_score[at] = open->per_score[last];
        open->needed[at] = open->needed[last];
        open->error[at] = open->error[last];
        open->bytes_per_unit[at] = open->bytes_per_unit[last];
        open->shift[at] = open->shift[last];
    }
}

/* Per search: the integer product that an item of the tile must exceed. */
INLINE void find_limits(const searches *open, tile_bounds tile, int32_t *limits) {
    const float beyond = 0x1p30F; /* any product, at the greatest width */
    for (int32_t at = 0; at < open->count; at++) {
        float least = open->needed[at] - tile.error - open->error[at] * tile.length;
        least *= open->bytes_per_unit[at] * tile.bytes_per_unit;
        least = least > -beyond ? least : -beyond;
        least = least < beyond ? least : beyond;
        limits[at] = (int32_t)least - 1 + open->shift[at];
    }
}

/* All are scored before any is offered, so that their vectors are fetched side by side. */
INLINE void offer_passed(const screen *self, const float *query, const int32_t *members,
                         uint64_t passed, shortlist *list) {
    scored found[TILE_ITEMS];
    int32_t count = 0;
    for (; passed; passed &= passed - 1) {
        int32_t item = members[__builtin_ctzll(passed)];
        found[count++] = (scored){item, screen_score(self, query, item)};
    }
    for (int32_t at = 0; at < count; at++)
        shortlist_offer(list, found[at].item, found[at].score);
}

INLINE void rank_block_body(const screen *self, searches *open, const float *const *queries,
                            int32_t count, shortlist *lists) {
    enum { TILES_BETWEEN_CHECKS = 4 };
    int32_t limits[BLOCK] = {0};
    uint64_t passed[BLOCK];
    open->count = 0;
    for (int32_t query = 0; query < count; query++)
        if (queries[query])
            begin_search(self, open, query, queries[query], &lists[query]);

    for (int64_t tile = 0; tile < self->tiles && open->count > 0; tile++) {
        if (tile % TILES_BETWEEN_CHECKS == 0)
            end_searches(self, open, self->bounds[tile].length);
        find_limits(open, self->bounds[tile], limits);
        tile_compare(self->bytes + tile * self->depth * TILE_ITEMS, self->depth, open->bytes,
                     open->count, limits, passed);
        uint64_t present = UINT64_MAX >> (TILE_ITEMS - items_in_tile(self, tile));
        present &= open->excluded ? ~open->excluded[tile] : UINT64_MAX;
        const int32_t *members = self->order + tile * TILE_ITEMS;
        for (int32_t at = 0; at < open->count; at++) {
            uint64_t bits = passed[at] & present;
            if (!bits)
                continue;
            int32_t query = open->query[at];
            if (!open->bonuses)
                offer_passed(self, queries[query], members, bits, &lists[query]);
            for (; open->bonuses && bits; bits &= bits - 1) {
                int32_t item = members[__builtin_ctzll(bits)];
                offer_raised(self, queries[query], item, matrix_row(open->bonuses, item) + query,
                             &lists[query]);
            }
            open->needed[at] = needed_for(open, at, &lists[query]);
        }
    }
}
static void rank_block(const screen *self, searches *open, const float *const *queries,
                       int32_t count, shortlist *lists);
KERNEL(void, rank_block,
       (const screen *self, searches *open, const float *const *queries, int32_t count,
        shortlist *lists),
       (self, open, queries, count, lists))

/* What a user has seen scores high, so it would pass the screen only to be turned away. */
static const uint64_t *excluded_by(const screen *self, arena *scratch, const shortlist *list) {
    uint64_t *bits = NEW(scratch, uint64_t, self->tiles);
    for (int32_t at = 0; at < list->excluded_count && list->excluded[at] < self->items.rows; at++) {
        uint32_t place = (uint32_t)self->places[list->excluded[at]];
        bits[place / TILE_ITEMS] |= 1ULL << place % TILE_ITEMS;
    }
    return bits;
}

void screen_rank(const screen *self, arena *scratch, const float *const *queries, int32_t count,
                 shortlist *lists) {
    int64_t room = (count < BLOCK ? count : BLOCK) + TILE_QUERIES;
    searches open = {.bytes = NEW(scratch, int8_t, room * self->depth)};
    if (count == 1)
        open.excluded = excluded_by(self, scratch, lists);
    for (int64_t first = 0; first < count; first += BLOCK) {
        int32_t size = count - first < BLOCK ? (int32_t)(count - first) : BLOCK;
        rank_block(self, &open, queries + first, size, lists + first);
    }
}

/* The search of the products finds any item that gets in with a smaller bonus, or none. */
INLINE float bonus_needed(const float *query, const shortlist *list) {
    return query ? list->bar / 2 : list->bar;
}

INLINE void offer_large_bonuses_body(const screen *self, const float *const *queries, int32_t count,
                                     matrix *bonuses, shortlist *lists) {
    float needed[RAISED_QUERIES];
    for (int32_t query = 0; query < RAISED_QUERIES; query++)
        needed[query] = query < count ? bonus_needed(queries[query], &lists[query]) : NAN;
    for (int32_t item = 0; item < bonuses->rows; item++) {
        float *row = matrix_row(bonuses, item);
        uint32_t large = 0;
#pragma omp simd reduction(| : large)
        for (int32_t query = 0; query < RAISED_QUERIES; query++)
            large |= (uint32_t)((row[query] >= needed[query]) & (row[query] != 0)) << query;
        for (; large; large &= large - 1) {
            int32_t query = __builtin_ctz(large);
            offer_raised(self, queries[query], item, row + query, &lists[query]);
            needed[query] = bonus_needed(queries[query], &lists[query]);
        }
    }
}
static void offer_large_bonuses(const screen *self, const float *const *queries, int32_t count,
                                matrix *bonuses, shortlist *lists);
KERNEL(void, offer_large_bonuses,
       (const screen *self, const float *const *queries, int32_t count, matrix *bonuses,
        shortlist *lists),
       (self, queries, count, bonuses, lists))

/* The large bonuses come first, since they raise the bar that ends the search of the products. */
static void offer_lone_bonuses(const screen *self, const float *query, matrix *bonuses,
                               shortlist *list) {
    float needed = bonus_needed(query, list);
    for (int32_t item = 0; item < bonuses->rows; item++) {
        float *bonus = &bonuses->values[item];
        if ((*bonus >= needed) & (*bonus != 0)) {
            offer_raised(self, query, item, bonus, list);
            needed = bonus_needed(query, list);
        }
    }
}

void screen_rank_raised(const screen *self, arena *scratch, const float *const *queries,
                        int32_t count, matrix *bonuses, shortlist *lists) {
    bool lone = bonuses->width == 1;
    if (lone)
        offer_lone_bonuses(self, queries[0], bonuses, lists);
    if (self) {
        searches open = {.bonuses = bonuses,
                         .bytes = NEW(scratch, int8_t, (count + TILE_QUERIES) * self->depth)};
        rank_block(self, &open, queries, count, lists);
    }
    if (!lone)
        offer_large_bonuses(self, queries, count, bonuses, lists);
}
