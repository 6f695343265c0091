/* From a method and a URL to a route, its parameters and its fields. */
#pragma once

#include "filters/serve/request.h"

/* Sets the request's route and path parameters; or refuses with 404, or 405 and an Allow header.
 * `path` is as it was sent, so that an escaped slash stays inside its id. A parameter that is `-`
 * may be given in the query instead, since clients drop the segments `.` and `..` however escaped.
 */
status router_find(const route *routes, const char *path, request *asked, reply *out);

bool route_takes_body(const route *self);

/* Sets the request's fields, from the query or the body as its route has it. */
status router_read_fields(request *asked, span body);
