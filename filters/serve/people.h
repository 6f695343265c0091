/* What the server asks of the part that knows people: who may come in, and what they have done. */
#pragma once

#include "filters/serve/request.h"
#include "filters/serve/service.h"

typedef struct people people;

/* Opens or makes what is kept under `with.state`, and says on standard error where the key is.
 * The service has its settings and its address by then. */
status people_open(arena *memory, const service *host, people **opened);

/* Called for every request that has a route, before its fields are read. */
status people_admit(request *asked, reply *out);

extern const route event_routes[];
extern const route account_routes[];
const route *page_routes(arena *memory);

/* A user's whole history as interactions, in the request's memory; or NULL if the model holds it
 * all already. Every request for a user's recommendations calls it. */
status people_recall(const request *asked, span user, const table **rows);
