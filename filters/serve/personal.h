/* What the gate and the routes about people share. */
#pragma once

#include "filters/serve/people.h"
#include "filters/state/accounts.h"
#include "filters/state/journal.h"
#include "filters/state/secret.h"

typedef struct attempts attempts;

struct people {
    digest key;
    database *store;
    journal *book;
    attempts *limits; /* belongs to the password lane */
};

/* Who sent a request. With neither the key nor a user, it is nobody. */
typedef struct {
    bool has_key;
    span token;
    session logged_in;
} caller;

/* Refuses, with 401, a key or token that is wrong. */
status caller_of(const request *asked, reply *out, caller *who);
/* Gives REFUSED, and makes the current error message a 401. */
status refuse_stranger(reply *out);

/* Microseconds since 1970. */
int64_t time_now(void);

attempts *attempts_new(arena *memory);
