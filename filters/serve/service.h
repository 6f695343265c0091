/* A running server: its settings, and what its requests share. */
#pragma once

#include "pipes/option.h"

typedef struct {
    const char *host;
    int64_t port;
    const char *state;
    int64_t connections;
    double patience;
} serve_settings;

/* Of both the command and the filter. */
extern const option serve_options[];

typedef struct service {
    serve_settings with;
    const char *address; /* such as "http://127.0.0.1:8080", with the port that it really has */
    int port;
    struct people *people;
    struct live *live;
    struct meters *meters;
} service;

/* Answers from a model file or a folder of versions, until SIGTERM or SIGINT. */
status service_run(const char *path, const serve_settings *with);
