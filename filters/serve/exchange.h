/* One request and its reply, from the headers to the last byte. */
#pragma once

#include "filters/serve/mhd.h"
#include "filters/serve/seats.h"
#include "filters/serve/service.h"

typedef struct exchange exchange;

exchange *exchange_new(service *host, struct MHD_Connection *connection, seat *own,
                       const char *query);
/* libmicrohttpd's calls: with the headers, with each piece of the body, at the body's end, and
 * once more if a lane has made the reply. */
enum MHD_Result exchange_advance(exchange *self, const char *method, const char *path, span piece);
void exchange_end(exchange *self);

/* A lane's job. */
void exchange_answer_aside(void *context);
