/* What a server knows of people: its folder of state, once that is open. */
#pragma once

#include "filters/serve/service.h"
#include "filters/state/journal.h"
#include "filters/state/secret.h"

typedef struct attempts attempts;

typedef struct people {
    digest key;
    database *store;
    journal *book;
    attempts *limits; /* belongs to the password lane */
} people;

/* Opens or makes what is kept under `with.state`, and says on standard error where the key is.
 * The service has its settings and its address by then. */
status people_open(arena *memory, const service *host, people **opened);

/* account_routes.c */
attempts *attempts_new(arena *memory);

/* Microseconds since 1970. */
int64_t time_now(void);
