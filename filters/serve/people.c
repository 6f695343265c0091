#include "filters/serve/people.h"

#include "filters/math/calendar.h"
#include "filters/serve/origin.h"
#include "pipes/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int64_t time_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * MICROSECONDS_PER_SECOND + now.tv_nsec / 1000;
}

/* A second server would not learn of the first one's events. */
static status claim_folder(arena *memory, const char *path) {
    if (access(path, F_OK) != 0) {
        TRY(folder_make(path));
        if (chmod(path, S_IRWXU) != 0)
            return refuse("%s: %m", path);
    }
    int folder = descriptor_keep(memory, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (folder < 0)
        return refuse("%s: %m", path);
    if (flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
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
    TRY(database_open(memory, text_format(memory, "%s/" STATE_DATABASE, folder), &self->store));
    TRY(journal_open(memory, self->store, &self->book));
    self->limits = attempts_new(memory);
    (void)fprintf(stderr, "the API key is in %s; accounts are %s\n", key_path,
                  host->with.accounts ? "on" : "off");
    return OK;
}
