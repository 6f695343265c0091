/* What the server counts, for Prometheus. A request is known by its route, never by its ids. */
#pragma once

#include "filters/serve/request.h"

#include <stdatomic.h>

typedef struct meters {
    const route *routes;
    struct route_meter *by_route; /* one each, and one more for requests that match none */

    atomic_long connections;
    atomic_long too_slow;
    atomic_long crowded_out;
    atomic_long swaps;
    atomic_long refused_versions;
    atomic_long listed;
    atomic_long fallbacks;
} meters;

meters *meters_new(arena *memory, const route *routes);
/* `taken` is one of the routes, or NULL. */
void meters_count(meters *self, const route *taken, int code, double seconds);

status handle_metrics(request *asked, reply *out);
