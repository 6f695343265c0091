#include "filters/serve/gate.h"

#include "filters/serve/origin.h"
#include "filters/serve/people.h"

#include <strings.h>

status refuse_stranger(reply *out) {
    reply_header(out, "WWW-Authenticate", "Bearer");
    out->code = 401;
    return REFUSED;
}

static span bearer_of(const request *asked) {
    static const char scheme[] = "Bearer ";
    const char *given = request_header(asked, "Authorization");
    if (!given || strncasecmp(given, scheme, strlen(scheme)) != 0)
        return (span){0};
    given += strlen(scheme);
    return span_of(given + strspn(given, " "));
}

static bool is_key(const people *self, span secret) {
    digest given = digest_of(secret);
    return digest_equal(&given, &self->key);
}

status caller_of(const request *asked, reply *out, caller *who) {
    const people *self = asked->service->people;
    *who = (caller){.token = bearer_of(asked)};
    if (!who->token.start)
        return OK;
    who->has_key = is_key(self, who->token);
    if (!who->has_key && asked->service->with.accounts)
        TRY(token_find(self->store, asked->memory, who->token, time_now(), &who->logged_in));
    if (who->has_key || who->logged_in.owner.user.start)
        return OK;
    error_set("the key or token is wrong, or has expired");
    return refuse_stranger(out);
}

status gate_admit(request *asked, reply *out) {
    if (origin_is_foreign(asked))
        return reply_refuse(out, 403,
                            "another site's page may not call this server; if that is this "
                            "server's public name, add it to `hosts`");
    /* No stranger's page has the key, so an application may use any name for the server. */
    if (!origin_knows_host(asked) && !is_key(asked->service->people, bearer_of(asked)))
        return reply_refuse(out, 403, "this server does not go by that name; add it to `hosts`");
    clearance needs = asked->route->needs;
    if (needs == NEEDS_NOTHING)
        return OK;
    caller who;
    TRY(caller_of(asked, out, &who));
    span user = who.logged_in.owner.user;
    if (who.has_key ||
        (user.start && needs == NEEDS_USER && span_equal(user, asked->parameters[0])))
        return OK;
    if (user.start)
        return reply_refuse(out, 403, "a token serves only for its own user");
    error_set("this needs the header 'Authorization: Bearer', with the API key%s",
              needs == NEEDS_USER ? " or the user's token" : "");
    return refuse_stranger(out);
}
