/* Shared libraries that only some processes need, and so only those load. */
#pragma once

#include "pipes/error.h"

#include <stddef.h>

/* A function, and where its address goes in a struct of pointers. A table ends with {0}. */
typedef struct {
    const char *name;
    size_t offset;
} library_call;

#define LIBRARY_CALL(type, name)                                                                   \
    { #name, offsetof(type, name) }

/* The member of that struct for a function whose header is included. */
#define LIBRARY_POINTER(name) __typeof__(name) *(name);

/* Opens the first of `files` that is installed, and fills `addresses`. A refusal says `advice`, and
 * then the cause. `handle`, for dlclose, may be NULL. */
status library_open(const char *const *files, const library_call *calls, const char *advice,
                    void *addresses, void **handle);
