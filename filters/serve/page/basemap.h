/* What the page's map stands on: the system's Leaflet, and tiles if the operator names any. */
#pragma once

#include "filters/serve/service.h"

typedef struct basemap {
    span script; /* both are empty if Leaflet is not installed */
    span style;
    const char *tile_source; /* as a content security policy names it; NULL without tiles */
} basemap;

/* Checks `tiles` and `tiles_credit`, and gives the tile source. */
status basemap_check(arena *memory, const serve_settings *with, const char **tile_source);
status basemap_open(arena *memory, const serve_settings *with, const basemap **opened);
