/* The calls of libmicrohttpd that Sluice makes. The library brings in GnuTLS, which would add 2 ms
 * to the start of every stage, so only the process that serves loads it. */
#pragma once

#include "pipes/library.h"

#include <microhttpd.h>

// clang-format off
#define MHD_CALLS(X) \
    X(MHD_start_daemon) \
    X(MHD_stop_daemon) \
    X(MHD_add_connection) \
    X(MHD_suspend_connection) \
    X(MHD_resume_connection) \
    X(MHD_get_connection_info) \
    X(MHD_lookup_connection_value) \
    X(MHD_create_response_from_buffer) \
    X(MHD_add_response_header) \
    X(MHD_queue_response) \
    X(MHD_destroy_response)
// clang-format on

typedef struct {
    MHD_CALLS(LIBRARY_POINTER)
} mhd_calls;

/* Filled by mhd_open. */
extern mhd_calls mhd;

status mhd_open(void);
