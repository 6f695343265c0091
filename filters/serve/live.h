/* The model that answers now. Another is opened beside it, takes over between two requests, and
 * the old one goes with the last request that holds it. */
#pragma once

#include "filters/serve/edition.h"
#include "filters/serve/meters.h"

typedef struct live live;

/* `path` is a model file, or a folder of versions. */
status live_open(arena *memory, const char *path, live **opened);
/* Until `memory` goes, a thread follows the folder's current version, or the file's contents. */
status live_watch(arena *memory, live *self, meters *counts);

const edition *live_hold(live *self);
void live_release(const edition *held);
/* Whether the current model is. */
bool live_is_slow(live *self);
