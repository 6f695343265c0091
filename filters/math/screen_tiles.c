/* Rounds a screen's items to bytes and packs them in tiles, longest first. */

#include "filters/math/screen_tiles.h"

#include "filters/math/sort.h"

#include <float.h>
#include <string.h>

static double length_of(const screen *self, int32_t item) {
    return vector_norm(matrix_row(&self->items, item), self->items.width);
}

static void order_by_length(screen *self) {
    SCRATCH(scratch);
    int32_t count = self->items.rows;
    keyed_row *sorted = NEW(scratch, keyed_row, count);
    for (int32_t item = 0; item < count; item++) {
        double length = length_of(self, item);
        sorted[item] = (keyed_row){sort_key(-length), item};
        self->unit = fmax(self->unit, length);
    }
    sort_rows(sorted, NEW(scratch, keyed_row, count), count);
    for (int32_t at = 0; at < count; at++) {
        self->order[at] = sorted[at].row;
        self->places[sorted[at].row] = at;
    }
}

/* spare: [depth], zero past the width */
INLINE void pack_tile_body(screen *self, int64_t tile, int8_t *spare) {
    const int32_t *members = self->order + tile * TILE_ITEMS;
    int32_t count = items_in_tile(self, tile);
    int32_t width = self->items.width;
    double largest = self->unit * 1e-12;
    for (int32_t slot = 0; slot < count; slot++)
        largest = fmax(largest, largest_magnitude(matrix_row(&self->items, members[slot]), width));

    double scale = INT8_MAX / largest;
    uint8_t *bytes = self->bytes + tile * self->depth * TILE_ITEMS;
    float lost = 0;
    for (int32_t slot = 0; slot < count; slot++) {
        if (slot < items_in_tile(self, tile + 1)) /* they lie scattered */
            vector_prefetch(matrix_row(&self->items, members[TILE_ITEMS + slot]), width);
        const float *item = matrix_row(&self->items, members[slot]);
        lost = fmaxf(lost, round_to_bytes(item, width, scale, spare));
        for (int32_t at = 0; at < self->depth; at += QUAD)
            memcpy(bytes + tile_position(slot, at), spare + at, QUAD);
    }
    for (int32_t at = 0; at < self->depth * TILE_ITEMS; at++)
        bytes[at] += ITEM_ZERO;

    /* The margin covers rounding in the float product and in these bounds themselves. */
    double length = length_of(self, members[0]) / self->unit;
    double margin = length * (width + 64) * FLT_EPSILON;
    double error = lost / (scale * self->unit) + margin;
    self->bounds[tile] =
        (tile_bounds){(float)(length + error), (float)error, (float)(scale * self->unit)};
}
static void pack_tile(screen *self, int64_t tile, int8_t *spare);
KERNEL(void, pack_tile, (screen * self, int64_t tile, int8_t *spare), (self, tile, spare))

screen *screen_new(arena *memory, const matrix *items, float ceiling) {
    screen *self = NEW(memory, screen, 1);
    *self = (screen){.items = *items, .ceiling = ceiling, .unit = FLT_MIN};
    self->depth = (items->width + QUAD - 1) / QUAD * QUAD;
    self->tiles = (int32_t)(((int64_t)items->rows + TILE_ITEMS - 1) / TILE_ITEMS);
    self->order = NEW(memory, int32_t, items->rows);
    self->places = NEW(memory, int32_t, items->rows);
    self->bytes = NEW(memory, uint8_t, (int64_t)self->tiles * self->depth * TILE_ITEMS);
    self->bounds = NEW(memory, tile_bounds, self->tiles);

    order_by_length(self);
    int8_t *spare = NEW(memory, int8_t, self->depth);
    for (int32_t tile = 0; tile < self->tiles; tile++)
        pack_tile(self, tile, spare);
    return self;
}
