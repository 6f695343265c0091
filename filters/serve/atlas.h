/* Where a model's items are, and which of them lie within a radius. */
#pragma once

#include "filters/math/globe.h"
#include "filters/models/coordinates.h"

typedef struct {
    coordinates degrees; /* [items] */
    int32_t located;     /* how many items have coordinates */
    /* [located], from south to north. A circle lies within one stretch of these, wherever it is. */
    globe_point *points;
    int32_t *items;
} atlas;

/* Row r of `items` is item r. NULL if none of them has coordinates. */
const atlas *atlas_new(arena *memory, const table *items);

static inline bool atlas_locates(const atlas *self, int32_t item) {
    return self && !__builtin_isnan(self->degrees.latitudes[item]);
}

/* In kilometres, to the nearest metre. The item must have coordinates. */
double atlas_distance(const atlas *self, globe_point from, int32_t item);
/* [*count], in no useful order: the items whose atlas_distance is at most `kilometres`. */
int32_t *atlas_within(const atlas *self, arena *memory, globe_point centre, double kilometres,
                      int32_t *count);
