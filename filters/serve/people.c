/* The folder of state, and the gate. docs/security.md gives the rules. */
#include "filters/math/calendar.h"
#include "filters/serve/edition.h"
#include "filters/serve/origin.h"
#include "filters/serve/personal.h"
#include "filters/serve/recall.h"
#include "pipes/files.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int64_t time_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * MICROSECONDS_PER_SECOND + now.tv_nsec / 1000;
}

static void release_folder(void *descriptor) {
    close(*(int *)descriptor);
}

/* A second server would not learn of the first one's events. */
static status claim_folder(arena *memory, const char *path) {
    if (access(path, F_OK) != 0) {
        TRY(folder_make(path));
        if (chmod(path, S_IRWXU) != 0)
            return refuse("%s: %m", path);
    }
    int *folder = NEW(memory, int, 1);
    *folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*folder < 0)
        return refuse("%s: %m", path);
    arena_defer(memory, release_folder, folder);
    if (flock(*folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return refuse("another server is using %s; stop it, or give this one its own state", path);
    return OK;
}

status people_open(arena *memory, const service *host, people **opened) {
    people *self = *opened = NEW(memory, people, 1);
    const char *folder = host->with.state;
    const char *key_path = text_format(memory, "%s/api-key", folder);
    TRY(origin_check_hosts(host->with.hosts));
    TRY(secrets_start());
    TRY(claim_folder(memory, folder));
    TRY(api_key_load(key_path, &self->key));
    TRY(database_open(memory, text_format(memory, "%s/serving.db", folder), &self->store));
    TRY(journal_open(memory, self->store, &self->book));
    self->limits = attempts_new(memory);
    (void)fprintf(stderr, "the API key is in %s; accounts are %s\n", key_path,
                  host->with.accounts ? "on" : "off");
    return OK;
}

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

status people_admit(request *asked, reply *out) {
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

status people_recall(const request *asked, span user, const table **rows) {
    table *found;
    TRY(recall_history(asked->service->people->book, asked->memory, asked->edition->model, user,
                       &found));
    *rows = found;
    return OK;
}
