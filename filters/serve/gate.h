/* Who may come in. docs/security.md gives the rules. */
#pragma once

#include "filters/serve/request.h"
#include "filters/state/accounts.h"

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

/* Called for every request that has a route, before its fields are read. */
status gate_admit(request *asked, reply *out);
