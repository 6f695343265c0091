#include "filters/serve/live.h"

#include "filters/versions/folder.h"
#include "pipes/files.h"
#include "pipes/inlet.h"

#include <inttypes.h>
#include <malloc.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>

enum { LOOK_MILLISECONDS = 100, CHECKSUM_SHOWN = 12 };

typedef struct {
    edition edition; /* first, so that its address is this one's */
    arena *memory;
    atomic_int holders;
} loaded;

/* Tells, without reading it, whether a model is the one that was met before. */
typedef struct {
    int64_t number; /* NO_VERSION for a lone file; -1 if the folder does not say */
    int64_t inode, bytes, seconds, nanoseconds;
} stamp;

struct live {
    const char *path;
    bool is_folder;
    pthread_mutex_t lock; /* so that nobody takes hold of what has just been replaced */
    loaded *current;
    stamp served;
    stamp tried;

    meters *counts;
    pthread_t watcher;
    atomic_bool stopping;
};

const edition *live_hold(live *self) {
    pthread_mutex_lock(&self->lock);
    loaded *held = self->current;
    held->holders++;
    pthread_mutex_unlock(&self->lock);
    return &held->edition;
}

bool live_is_slow(live *self) {
    const edition *held = live_hold(self);
    bool slow = held->model->slow;
    live_release(held);
    return slow;
}

void live_release(const edition *held) {
    ((loaded *)held)->holders--;
}

static bool same_stamp(const stamp *left, const stamp *right) {
    return memcmp(left, right, sizeof *left) == 0;
}

static status refuse_folder(const char *path) {
    SCRATCH(scratch);
    struct stat facts;
    if (stat(text_format(scratch, "%s/run.json", path), &facts) == 0)
        return refuse("%s holds a run's results; name the model file that a write.model stage "
                      "saved, such as model.sluice",
                      path);
    return refuse("%s has no current version; see 'sluice models --help'", path);
}

static status look(const live *self, stamp *found) {
    SCRATCH(scratch);
    *found = (stamp){.number = -1};
    int64_t number = NO_VERSION;
    if (self->is_folder)
        TRY(versions_current(self->path, &number));
    if (self->is_folder && number == NO_VERSION)
        return refuse_folder(self->path);
    found->number = number;
    const char *file =
        self->is_folder ? version_path(scratch, self->path, number, VERSION_MODEL) : self->path;
    struct stat facts;
    if (stat(file, &facts) != 0)
        return refuse("cannot read %s: %m", file);
    *found = (stamp){number, (int64_t)facts.st_ino, facts.st_size, facts.st_mtim.tv_sec,
                     facts.st_mtim.tv_nsec};
    return OK;
}

static status read_edition(arena *memory, const live *self, int64_t number, edition *opened) {
    if (self->is_folder) {
        model_version version;
        TRY(version_open(memory, self->path, number, &version));
        return edition_open(memory, version.tree, text_format(memory, "%" PRId64, number), opened);
    }
    parts *tree;
    checksum sum;
    TRY(checksum_of_file(self->path, -1, &sum));
    TRY(inlet_load_parts(memory, "model", self->path, &tree));
    sum.text[CHECKSUM_SHOWN] = '\0';
    return edition_open(memory, tree, sum.text, opened);
}

static status load(const live *self, const stamp *wanted, loaded **result) {
    TRY(memory_require((double)wanted->bytes, "the model"));
    arena *memory = arena_new(NULL);
    *result = NEW(memory, loaded, 1);
    (*result)->memory = memory;
    status outcome = read_edition(memory, self, wanted->number, &(*result)->edition);
    if (outcome != OK)
        arena_destroy(memory);
    return outcome;
}

static void close_current(void *context) {
    arena_destroy(((live *)context)->current->memory);
}

status live_open(arena *memory, const char *path, live **opened) {
    struct stat facts;
    live *self = *opened = NEW(memory, live, 1);
    *self =
        (live){path, stat(path, &facts) == 0 && S_ISDIR(facts.st_mode), PTHREAD_MUTEX_INITIALIZER};
    TRY(look(self, &self->served));
    TRY(load(self, &self->served, &self->current));
    self->tried = self->served;
    arena_defer(memory, close_current, self);
    malloc_trim(0);
    return OK;
}

/* Freeing is this thread's work, so that no request waits for it. */
static void swap(live *self, loaded *fresh) {
    loaded *old = self->current;
    pthread_mutex_lock(&self->lock);
    self->current = fresh;
    pthread_mutex_unlock(&self->lock);
    while (old->holders > 0)
        poll(NULL, 0, 1);
    arena_destroy(old->memory);
}

static void follow(live *self) {
    stamp found;
    status outcome = look(self, &found);
    bool is_news = !same_stamp(&found, &self->tried) && !same_stamp(&found, &self->served);
    self->tried = found;
    if (!is_news)
        return;
    loaded *fresh = NULL;
    if (outcome == OK)
        outcome = load(self, &found, &fresh);
    if (outcome == OK) {
        swap(self, fresh);
        self->served = found;
        malloc_trim(0);
        self->counts->swaps++;
        fprintf(stderr, "now serving version %s\n", self->current->edition.version);
    } else {
        self->counts->refused_versions++;
        fprintf(stderr, "still serving version %s: %s\n", self->current->edition.version,
                error_message());
    }
}

static void *watch(void *context) {
    live *self = context;
    omp_set_num_threads(1); /* the processors belong to the requests */
    while (poll(NULL, 0, LOOK_MILLISECONDS) <= 0 && !self->stopping)
        follow(self);
    return NULL;
}

static void stop_watching(void *context) {
    live *self = context;
    self->stopping = true;
    pthread_join(self->watcher, NULL);
}

status live_watch(arena *memory, live *self, meters *counts) {
    self->counts = counts;
    if (pthread_create(&self->watcher, NULL, watch, self) != 0)
        return fail("cannot start a thread");
    arena_defer(memory, stop_watching, self);
    return OK;
}
