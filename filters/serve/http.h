/* The listening socket, and the threads that speak HTTP. */
#pragma once

#include "filters/serve/service.h"

typedef struct http http;

/* Binds the address, and sets the service's own. Callers wait until http_serve. */
status http_listen(arena *memory, service *host, http **opened);
/* Serves until the descriptor `stop` can be read, and then until the open requests are done. */
status http_serve(http *self, int stop);
