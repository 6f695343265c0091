#include "tools/sluice/run/process.h"

#include "filters/math/processor.h"
#include "pipes/events.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 16 };

/* A pipe from the child, read line by line. */
typedef struct {
    int descriptor; /* -1 once closed */
    int far_end;    /* -1 once the child has it */
    char *buffer;
    size_t used;
} feed;

struct process {
    arena *memory;
    janitor *cleaner;
    group leader; /* its id is 0 unless it is alive */
    feed events;
    feed printed;
    int secrets;
};

static void close_once(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static void close_far_ends(process *self) {
    close_once(&self->events.far_end);
    close_once(&self->printed.far_end);
    close_once(&self->secrets);
}

void process_stop(process *self) {
    if (self->leader.id)
        group_ask_to_end(&self->leader);
}

/* Gives its status, as wait does. */
static int reap(process *self, struct rusage *usage) {
    int how = 0;
    group_end(&self->leader); /* and whatever it left behind */
    janitor_forget(self->cleaner, self->leader);
    wait4(self->leader.id, &how, 0, usage);
    self->leader.id = 0;
    return how;
}

static void release(void *thing) {
    process *self = thing;
    if (self->leader.id)
        reap(self, NULL);
    close_far_ends(self);
    close_once(&self->events.descriptor);
    close_once(&self->printed.descriptor);
}

static process *process_new(arena *memory, janitor *cleaner) {
    process *self = NEW(memory, process, 1);
    *self = (process){memory, cleaner, .events = {-1, -1}, .printed = {-1, -1}, .secrets = -1};
    arena_defer(memory, release, self);
    signal(SIGCHLD, SIG_DFL); /* inherited as ignored, it would hide how children end */
    return self;
}

static status open_feed(feed *self) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail("cannot make a pipe: %m");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    self->descriptor = ends[0];
    self->far_end = ends[1];
    return OK;
}

/* Returns in both processes; in the child, the leader's id stays 0. */
static status split(process *self) {
    TRY(open_feed(&self->printed));
    pid_t id = fork();
    if (id < 0)
        return fail("cannot start a process: %m");
    self->leader.id = id;
    if (id) {
        janitor_watch(self->cleaner, self->leader);
        close_far_ends(self);
        return OK;
    }
    setsid();
    dup2(self->printed.far_end, STDOUT_FILENO);
    dup2(self->printed.far_end, STDERR_FILENO);
    return OK;
}

void environment_set(json_t *pairs) {
    SCRATCH(scratch);
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const char *pair = json_string_value(json_array_get(pairs, i));
        const char *equals = pair ? strchr(pair, '=') : NULL;
        if (equals)
            setenv(text_from(scratch, (span){pair, (size_t)(equals - pair)}), equals + 1, true);
    }
}

/* Libraries read these as they load, so a stage cannot set them for itself. */
static void set_stage_environment(arena *memory, json_t *orders) {
    environment_set(json_object_get(orders, "environment"));
    setenv("OMP_NUM_THREADS", json_scalar_text(memory, json_object_get(orders, "threads")), true);
    setenv("OMP_DYNAMIC", "false", true); /* or results would depend on the machine's load */
    /* Stages share cores, so a thread spins only through the gap between two short loops. */
    if (!getenv("OMP_WAIT_POLICY"))
        setenv("GOMP_SPINCOUNT", "3000", false);
    setenv("OMP_WAIT_POLICY", "passive", false);
    setenv("OPENBLAS_THREAD_TIMEOUT", "20", false); /* and NumPy's, for 2^20 cycles */
    if (processor_better_blas_kernel())
        setenv("OPENBLAS_CORETYPE", processor_better_blas_kernel(), false);
}

static _Noreturn void become_stage(const process *self, json_t *orders, integer_list listeners) {
    arena *memory = self->memory;
    text_list words = {0};
    json_t *given = json_object_get(orders, "words");
    PUSH(memory, words.values, words.count) = "sluice";
    PUSH(memory, words.values, words.count) = "stage";
    for (size_t i = 0; i < json_array_size(given); i++)
        PUSH(memory, words.values, words.count) = json_string_value(json_array_get(given, i));
    PUSH(memory, words.values, words.count) = text_format(memory, "--secrets=%d", self->secrets);
    PUSH(memory, words.values, words.count) =
        text_format(memory, "--events=%d", self->events.far_end);
    PUSH(memory, words.values, words.count) = NULL;
    fcntl(self->secrets, F_SETFD, 0);
    fcntl(self->events.far_end, F_SETFD, 0);
    for (int i = 0; i < listeners.count; i++)
        fcntl((int)listeners.values[i], F_SETFD, 0);
    set_stage_environment(memory, orders);
    execv("/proc/self/exe", (char *const *)words.values);
    perror("cannot start the stage");
    _exit(FAILED);
}

/* In a file that has no name and never reaches a disk. */
static status hold_secrets(process *self, json_t *secrets) {
    char *text = json_dumps(secrets, JSON_COMPACT);
    if (!text)
        return fail("cannot pass on the stage's options; are all paths UTF-8?");
    arena_defer(self->memory, free, text);
    self->secrets = memfd_create("orders", MFD_CLOEXEC);
    if (self->secrets < 0 || pwrite(self->secrets, text, strlen(text), 0) != (ssize_t)strlen(text))
        return fail("cannot pass on the stage's options: %m");
    return OK;
}

status process_start_stage(arena *memory, janitor *cleaner, json_t *orders, integer_list listeners,
                           process **result) {
    process *self = *result = process_new(memory, cleaner);
    pid_t parent = getpid();
    TRY(hold_secrets(self, json_object_get(orders, "secrets")));
    TRY(open_feed(&self->events));
    TRY(split(self));
    for (int i = 0; self->leader.id && i < listeners.count; i++)
        close((int)listeners.values[i]);
    if (self->leader.id)
        return OK;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(FAILED);
    become_stage(self, orders, listeners);
}

status process_start_engine(arena *memory, janitor *cleaner, text_list words, process **result) {
    process *self = *result = process_new(memory, cleaner);
    self->leader.gently = true;
    TRY(split(self));
    if (self->leader.id)
        return OK;
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    execvp(words.values[0], (char *const *)words.values);
    dprintf(STDERR_FILENO, "sluice: cannot start %s: %m\n", words.values[0]);
    _exit(FAILED);
}

void process_list_feeds(const process *self, int *descriptors, int *count) {
    if (self->leader.id && self->events.descriptor >= 0)
        descriptors[(*count)++] = self->events.descriptor;
    if (self->leader.id && self->printed.descriptor >= 0)
        descriptors[(*count)++] = self->printed.descriptor;
}

/* Hands over each whole line that has come, and the rest when the pipe closes. */
static void drain(process *self, news kind, news_reader *read_news, void *context) {
    feed *pipe = kind == NEWS_EVENT ? &self->events : &self->printed;
    while (pipe->descriptor >= 0) {
        pipe->buffer = arena_reserve(self->memory, pipe->buffer, pipe->used + READ_BYTES + 1, 1);
        ssize_t count = read(pipe->descriptor, pipe->buffer + pipe->used, READ_BYTES);
        if (count < 0)
            return;
        pipe->used += (size_t)count;
        if ((count == 0 && pipe->used) || pipe->used > LONGEST_NEWS)
            pipe->buffer[pipe->used++] = '\n';
        char *line = pipe->buffer;
        for (char *end; (end = memchr(line, '\n', pipe->used)); line = end + 1) {
            *end = '\0';
            read_news(context, kind, line);
            pipe->used -= (size_t)(end + 1 - line);
        }
        memmove(pipe->buffer, line, pipe->used);
        if (count == 0)
            close_once(&pipe->descriptor);
    }
}

/* A stage holds its event pipe to the last, so once that closes, the wait is short. */
static bool has_ended(const process *self) {
    if (self->events.descriptor >= 0)
        return false;
    siginfo_t about = {0};
    waitid(P_PID, (id_t)self->leader.id, &about,
           WEXITED | WNOWAIT | (self->leader.gently ? WNOHANG : 0));
    return about.si_pid != 0;
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

void process_attend(process *self, news_reader *read_news, void *context) {
    if (!self->leader.id)
        return;
    drain(self, NEWS_PRINTED, read_news, context);
    drain(self, NEWS_EVENT, read_news, context);
    if (!has_ended(self))
        return;
    struct rusage usage;
    int how = reap(self, &usage);
    drain(self, NEWS_PRINTED, read_news, context);
    read_news(context, NEWS_ENDED,
              text_format(self->memory, "{\"status\":%d,\"cpu_seconds\":%f,\"memory\":%ld}", how,
                          seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
                          usage.ru_maxrss * 1024));
}
