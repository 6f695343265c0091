#include "filters/serve/vicinity.h"

#include "filters/math/sort.h"

#include <math.h>

/* Ranking all the items costs about as much as scoring one in so many. */
enum { RANKING_ADVANTAGE = 16 };

status vicinity_read(const atlas *places, arena *memory, const json_t *fields, vicinity *found) {
    double latitude = given_number(fields, "latitude", NAN);
    double longitude = given_number(fields, "longitude", NAN);
    double radius = given_number(fields, "radius_km", NAN);
    *found = (vicinity){0};
    if (isnan(latitude) && isnan(longitude) && isnan(radius))
        return OK;
    if (isnan(latitude) || isnan(longitude))
        return refuse("%s needs both latitude and longitude",
                      isnan(radius) ? "a point" : "a radius");
    if (!places)
        return refuse("this model's items have no coordinates; save it with `items` that have the "
                      "columns latitude and longitude");
    *found = (vicinity){true, globe_at(latitude, longitude)};
    if (!isnan(radius))
        found->inside = atlas_within(places, memory, found->point, radius, &found->count);
    return OK;
}

static const sparse *as_candidates(const vicinity *self, arena *memory, int32_t columns) {
    keyed_row *order = NEW(memory, keyed_row, 2 * self->count);
    for (int32_t at = 0; at < self->count; at++)
        order[at] = (keyed_row){self->inside[at], self->inside[at]};
    sort_rows(order, order + self->count, self->count);
    sparse row = sparse_new(memory, 1, columns, self->count, false);
    for (int32_t at = 0; at < self->count; at++)
        row.indices[at] = order[at].row;
    row.starts[1] = self->count;
    return arena_copy(memory, &row, sizeof row);
}

void vicinity_restrict(const vicinity *self, arena *memory, int32_t columns, bool recommends,
                       list_rules *rules) {
    if (!self->inside)
        return;
    if (recommends && !rules->candidates && self->count <= 1 + columns / RANKING_ADVANTAGE) {
        rules->candidates = as_candidates(self, memory, columns);
        return;
    }
    uint8_t *denied = memset(NEW(memory, uint8_t, columns), 1, (size_t)columns);
    for (int32_t at = 0; at < self->count; at++)
        denied[self->inside[at]] = rules->denied && rules->denied[self->inside[at]];
    rules->denied = denied;
}
