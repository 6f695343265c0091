/* All the routes, and the handlers of those that answer from the model. schemas/openapi.json
 * describes each call. */
#pragma once

#include "filters/serve/request.h"

extern const route model_routes[];
extern const route event_routes[];
extern const route account_routes[];
const route *page_routes(arena *memory);

/* lists.c */
status handle_user_list(request *asked, reply *out);
status handle_list(request *asked, reply *out);
status handle_batch(request *asked, reply *out);

/* sets.c */
status handle_user_sets(request *asked, reply *out);
status handle_sets(request *asked, reply *out);

/* items.c */
status handle_search(request *asked, reply *out);
status handle_source_search(request *asked, reply *out);
status handle_item(request *asked, reply *out);
status handle_similar(request *asked, reply *out);

/* about.c */
status handle_model(request *asked, reply *out);
status handle_health(request *asked, reply *out);
status handle_ready(request *asked, reply *out);
status handle_openapi(request *asked, reply *out);
