#include "filters/serve/atlas.h"

#include "filters/math/sort.h"

#include <math.h>

static globe_point point_of(const atlas *self, int32_t item) {
    return globe_at(self->degrees.latitudes[item], self->degrees.longitudes[item]);
}

const atlas *atlas_new(arena *memory, const table *items) {
    atlas *self = NEW(memory, atlas, 1);
    self->degrees = coordinates_read(memory, items);
    if (!self->degrees.latitudes)
        return NULL;
    SCRATCH(scratch);
    keyed_row *order = NEW(scratch, keyed_row, items->rows);
    for (int32_t item = 0; item < items->rows; item++)
        if (atlas_locates(self, item))
            order[self->located++] = (keyed_row){sort_key(point_of(self, item).z), item};
    sort_rows(order, NEW(scratch, keyed_row, self->located), self->located);
    self->points = NEW(memory, globe_point, self->located);
    self->items = NEW(memory, int32_t, self->located);
    for (int32_t at = 0; at < self->located; at++) {
        self->items[at] = order[at].row;
        self->points[at] = point_of(self, order[at].row);
    }
    return self->located > 0 ? self : NULL;
}

static double rounded_kilometres(double gap) {
    return round(1000 * globe_gap_kilometres(gap)) / 1000;
}

double atlas_distance(const atlas *self, globe_point from, int32_t item) {
    return rounded_kilometres(globe_gap(from, point_of(self, item)));
}

/* By bisection, so that the radius agrees with the distances that answers give. */
static double widest_gap(double kilometres) {
    double inside = 0;
    double outside = 5; /* opposite points have a gap of 4 */
    for (int step = 0; step < 80; step++) {
        double middle = (inside + outside) / 2;
        *(rounded_kilometres(fmin(middle, 4)) <= kilometres ? &inside : &outside) = middle;
    }
    return inside;
}

static int32_t count_south_of(const atlas *self, double z) {
    int32_t first = 0;
    for (int32_t end = self->located; first < end;) {
        int32_t middle = first + (end - first) / 2;
        if (self->points[middle].z < z)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

int32_t *atlas_within(const atlas *self, arena *memory, globe_point centre, double kilometres,
                      int32_t *count) {
    double gap = widest_gap(kilometres);
    double reach = sqrt(gap) + 1e-12;
    int32_t first = count_south_of(self, centre.z - reach);
    int32_t end = count_south_of(self, centre.z + reach);
    int32_t *found = NEW(memory, int32_t, end - first + 1);
    int32_t kept = 0;
    for (int32_t at = first; at < end; at++) {
        found[kept] = self->items[at];
        kept += globe_gap(centre, self->points[at]) <= gap;
    }
    *count = kept;
    return found;
}
