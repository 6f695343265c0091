/* Signing up, and logging in and out. */
#include "filters/math/calendar.h"
#include "filters/serve/gate.h"
#include "filters/serve/origin.h"
#include "filters/serve/people.h"
#include "filters/serve/routes.h"
#include "filters/serve/throttle.h"

#include <math.h>

/* No limit on logging in is shared by everyone, so nobody can use it up for the others. A name
 * is forgiven faster than one client may try it, so one client cannot lock out its owner either. */
struct attempts {
    throttle *name_from_client; /* these three count wrong passwords */
    throttle *name;
    throttle *client;
    throttle *sign_ups;
    throttle *shared_sign_ups; /* from clients that cannot be told apart */
};

attempts *attempts_new(arena *memory) {
    attempts made = {
        .name_from_client = throttle_new(memory, (pace){5, 60}),
        .name = throttle_new(memory, (pace){20, 30}),
        .client = throttle_new(memory, (pace){20, 10}),
        .sign_ups = throttle_new(memory, (pace){5, 600}),
        .shared_sign_ups = throttle_new(memory, (pace){30, 10}),
    };
    return arena_copy(memory, &made, sizeof made);
}

static const field new_account[] = {
    {"name", FIELD_TEXT, .required = true, .least = 1, .most = LONGEST_NAME},
    {"password", FIELD_TEXT, .required = true, .least = SHORTEST_PASSWORD,
     .most = LONGEST_PASSWORD},
    {0},
};

static const field known_account[] = {
    {"name", FIELD_TEXT, .required = true, .least = 1, .most = LONGEST_NAME},
    {"password", FIELD_TEXT, .required = true, .least = 1, .most = LONGEST_PASSWORD},
    {0},
};

static status read_name(const request *asked, reply *out, span *name) {
    if (!asked->service->with.accounts)
        return reply_refuse(out, 403, "accounts are turned off on this server");
    return account_name(asked->memory, given_text(asked->fields, "name"), name);
}

static status require_no_wait(const request *asked, reply *out, double seconds) {
    if (seconds == 0)
        return OK;
    reply_header(out, "Retry-After", text_format(asked->memory, "%.0f", ceil(seconds)));
    return reply_refuse(out, 429, "too many attempts; try again in %.0f seconds", ceil(seconds));
}

static void write_session(const session *current, reply *out) {
    reply_text(out, "name", current->owner.name);
    reply_text(out, "user", current->owner.user);
    reply_time(out, "expires", current->expires);
}

static status refuse_password(reply *out) {
    error_set("the name or the password is wrong");
    return refuse_stranger(out);
}

static status welcome(const request *asked, account owner, reply *out) {
    int64_t now = time_now();
    double seconds = 3600 * asked->service->with.session_hours;
    session started = {owner, now + llround(seconds * MICROSECONDS_PER_SECOND)};
    span token;
    TRY(token_issue(asked->service->people->store, asked->memory, &started, now, &token));
    if (!token.start)
        return refuse_password(out);
    out->code = 201;
    reply_open(out, NULL, '{');
    write_session(&started, out);
    reply_text(out, "token", token);
    reply_close(out, '}');
    return OK;
}

static status sign_up(request *asked, reply *out) {
    const people *self = asked->service->people;
    span name;
    TRY(read_name(asked, out, &name));
    span client = origin_client(asked);
    throttle *limit = client.length ? self->limits->sign_ups : self->limits->shared_sign_ups;
    TRY(require_no_wait(asked, out, throttle_wait(limit, client)));
    throttle_count(limit, client);
    account made;
    TRY(account_create(self->store, asked->memory, name, given_text(asked->fields, "password"),
                       time_now(), &made));
    if (!made.user.start)
        return reply_refuse(out, 409, "that name is taken");
    return welcome(asked, made, out);
}

static status log_in(request *asked, reply *out) {
    const people *self = asked->service->people;
    attempts *limits = self->limits;
    span name;
    TRY(read_name(asked, out, &name));
    span client = origin_client(asked);
    span both =
        span_of(text_format(asked->memory, "%s%s", digest_of(client).text, digest_of(name).text));
    double wait =
        fmax(throttle_wait(limits->name_from_client, both), throttle_wait(limits->name, name));
    TRY(require_no_wait(asked, out,
                        fmax(wait, client.length ? throttle_wait(limits->client, client) : 0)));
    account found;
    TRY(account_verify(self->store, asked->memory, name, given_text(asked->fields, "password"),
                       &found));
    if (found.user.start)
        return welcome(asked, found, out);
    throttle_count(limits->name_from_client, both);
    throttle_count(limits->name, name);
    if (client.length)
        throttle_count(limits->client, client);
    return refuse_password(out);
}

static status describe(request *asked, reply *out) {
    caller who;
    TRY(caller_of(asked, out, &who));
    reply_open(out, NULL, '{');
    reply_flag(out, "accounts", asked->service->with.accounts);
    reply_flag(out, "key", who.has_key);
    if (asked->service->with.notice)
        reply_text(out, "notice", span_of(asked->service->with.notice));
    if (who.logged_in.owner.user.start)
        write_session(&who.logged_in, out);
    reply_close(out, '}');
    return OK;
}

static status log_out(request *asked, reply *out) {
    caller who;
    TRY(caller_of(asked, out, &who));
    if (!who.logged_in.owner.user.start) {
        error_set("logging out needs the header 'Authorization: Bearer', with a user's token");
        return refuse_stranger(out);
    }
    TRY(token_revoke(asked->service->people->store, who.token));
    out->code = 204;
    return OK;
}

static status leave(request *asked, reply *out) {
    bool existed;
    TRY(account_delete(asked->service->people->store, asked->parameters[0], &existed));
    if (!existed)
        return reply_refuse(out, 404, "the user has no account");
    out->code = 204;
    return OK;
}

const route account_routes[] = {
    {"POST", "/v1/accounts", NEEDS_NOTHING, sign_up, new_account, LANE_PASSWORD},
    {"POST", "/v1/session", NEEDS_NOTHING, log_in, known_account, LANE_PASSWORD},
    {"GET", "/v1/session", NEEDS_NOTHING, describe},
    {"DELETE", "/v1/session", NEEDS_NOTHING, log_out, NULL, LANE_WRITE},
    {"DELETE", "/v1/users/{user}/account", NEEDS_USER, leave, NULL, LANE_WRITE},
    {0},
};
