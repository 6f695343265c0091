/* A request's point and radius. The radius becomes one of a list's rules, so that it binds every
 * model, and the fallbacks too. */
#pragma once

#include "filters/models/answer.h"
#include "filters/serve/atlas.h"
#include "filters/serve/fields.h"
#include "filters/serve/limits.h"

// clang-format off
#define VICINITY_FIELDS \
    {"latitude", FIELD_NUMBER, .least = -90, .most = 90}, \
    {"longitude", FIELD_NUMBER, .least = -180, .most = 180}, \
    {"radius_km", FIELD_NUMBER, .most = LARGEST_RADIUS}
// clang-format on

typedef struct {
    bool has_point;
    globe_point point;
    int32_t *inside; /* [count]: the items within the radius; NULL if there is no radius */
    int32_t count;
} vicinity;

/* `places` may be NULL. */
status vicinity_read(const atlas *places, arena *memory, const json_t *fields, vicinity *found);
/* Denies what lies outside the radius, of `columns` items. If it `recommends`, the model
 * is given a few items inside as its candidates instead, and so spends nothing on the rest. */
void vicinity_restrict(const vicinity *self, arena *memory, int32_t columns, bool recommends,
                       list_rules *rules);
