/* A request, and the routes that answer one. Handlers run on several threads at once. */
#pragma once

#include "filters/serve/fields.h"
#include "filters/serve/reply.h"

#include <sys/socket.h>

typedef struct request request;

typedef enum {
    NEEDS_KEY,  /* first, so that a row which says nothing is closed */
    NEEDS_USER, /* the token of the path's {user}, or the key */
    NEEDS_NOTHING,
} clearance;

/* What waits for the disk or works long runs aside, where it holds up only its like. Each lane but
 * the first answers 503 when too many wait for it. They have a thread each, but that of a slow
 * model has as many as the server. */
typedef enum { LANE_QUICK, LANE_WRITE, LANE_PASSWORD, LANE_BATCH, LANE_SLOW, LANE_COUNT } lane;

/* A table of routes ends with {0}. */
typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): in the order that rows read
    const char *method; /* GET answers HEAD too */
    const char *path;   /* such as "/v1/users/{user}/events/{event}" */
    clearance needs;
    /* REFUSED is a 422 unless reply_refuse says otherwise, and FAILED is a 500. Either way, what
     * it wrote is replaced by the error's message. */
    status (*handle)(request *asked, reply *out);
    const field *fields; /* in the body of a POST or PUT, otherwise in the query; NULL for none */
    lane lane;
    bool scores; /* it takes LANE_SLOW instead while the model is slow */
} route;

enum { MOST_PATH_PARAMETERS = 2 };

struct request {
    arena *memory; /* goes when the reply has been made */
    const struct service *service;
    const struct edition *edition; /* the model, which stays until the handler returns */
    const char *method;
    const char *query; /* what follows the `?`, still escaped, but with spaces for `+` */
    const route *route;
    span parameters[MOST_PATH_PARAMETERS];   /* decoded, in the path's order; {user} is the first */
    const char *moved[MOST_PATH_PARAMETERS]; /* where in the query each is named, if it is */
    json_t *fields; /* checked; read after the gate has let it in. NULL if there are none */
    const struct sockaddr *peer;
    struct MHD_Connection *connection;
};

/* The header's value, or NULL. */
const char *request_header(const request *self, const char *name);
