#include "filters/serve/vicinity.h"

#include <math.h>

/* Ranking all the items costs about as much as scoring one in so many. */
enum { RANKING_ADVANTAGE = 32 };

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

void vicinity_restrict(const vicinity *self, arena *memory, int32_t columns, bool recommends,
                       list_rules *rules) {
    if (!self->inside)
        return;
    if (recommends && !rules->candidates && self->count <= 1 + columns / RANKING_ADVANTAGE) {
        sparse inside = sparse_from_cells(memory, 1, columns, NEW(memory, int32_t, self->count),
                                          self->inside, self->count);
        rules->candidates = arena_copy(memory, &inside, sizeof inside);
        return;
    }
    uint8_t *denied = memset(NEW(memory, uint8_t, columns), 1, (size_t)columns);
    for (int32_t at = 0; at < self->count; at++)
        denied[self->inside[at]] = rules->denied && rules->denied[self->inside[at]];
    rules->denied = denied;
}
