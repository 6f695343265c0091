/* A running server: its settings, and what its requests share. */
#pragma once

#include "filters/serve/request.h"

#include <stdatomic.h>

typedef struct {
    const char *host;
    int64_t port;
    const char *state;
    int64_t threads;
    int64_t connections;
    double patience;
    bool accounts;
    double session_hours;
    text_list hosts;
    bool proxied;
    const char *notice;
    const char *tiles;
    const char *tiles_credit;
    const char *leaflet;
    const char *program; /* the command's own */
    const char *path;    /* the filter's own */
} serve_settings;

/* Of both the command and the filter. */
#define SERVE_OPTIONS                                                                              \
    OPTION_TEXT(serve_settings, host, "127.0.0.1",                                                 \
                .help = "the address to listen at; 0.0.0.0 lets other machines in"),               \
        OPTION_INT(serve_settings, port, 8080, .max = 65535, .help = "0 takes any that is free"),  \
        OPTION_TEXT(serve_settings, state, "sluice-state",                                         \
                    .help = "the folder for the API key and the database of events"),              \
        OPTION_INT(serve_settings, threads, UNSET, .min = 1, .max = 1024,                          \
                   .help = "threads that answer; by default, one per processor"),                  \
        OPTION_INT(serve_settings, connections, 1000, .min = 1, .max = 100000,                     \
                   .help = "most open connections; one more displaces the longest silent"),        \
        OPTION_REAL(serve_settings, patience, 10, .above = true,                                   \
                    .help = "seconds in which a client must send a request, or read a reply"),     \
        OPTION_FLAG(serve_settings, accounts, false,                                               \
                    .help = "let anyone sign up, and keep a history of their own"),                \
        OPTION_REAL(serve_settings, session_hours, 168, .above = true, .max = 87600,               \
                    .help = "how long a log-in lasts"),                                            \
        OPTION_LIST(serve_settings, hosts,                                                         \
                    .help = "names that the server goes by, besides localhost and addresses"),     \
        OPTION_FLAG(serve_settings, proxied, false,                                                \
                    .help = "every request passes a proxy that sets X-Forwarded-For"),             \
        OPTION_TEXT(serve_settings, notice, NULL,                                                  \
                    .help = "a line to show at the top of the page"),                              \
        OPTION_TEXT(serve_settings, tiles, NULL,                                                   \
                    .help = "where browsers get map tiles, such as https://HOST/{z}/{x}/{y}.png; " \
                            "that host learns where people look"),                                 \
        OPTION_TEXT(serve_settings, tiles_credit, NULL,                                            \
                    .help = "the attribution to show with the tiles"),                             \
        OPTION_TEXT(serve_settings, leaflet, NULL,                                                 \
                    .help = "the folder of Leaflet, for the page's map; by default the system's")

typedef struct service {
    serve_settings with;
    const char *address; /* such as "http://127.0.0.1:8080", with the port that it really has */
    int port;
    const route *routes;
    const struct basemap *basemap;
    struct people *people;
    struct live *live;
    struct meters *meters;
    struct queue *lanes[LANE_COUNT];
    atomic_long bodies_held; /* bytes */
    atomic_bool closing;
} service;

/* Answers from a model file or a folder of versions, until SIGTERM or SIGINT. */
status service_run(const char *path, const serve_settings *with);
