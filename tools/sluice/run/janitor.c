#include "tools/sluice/run/janitor.h"

#include "pipes/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REMOVAL_TRIES = 20, REMOVAL_PAUSE_MICROSECONDS = 10000 };

struct janitor {
    arena *memory;
    pid_t process;
    int orders;
    janitor *outer; /* on duty before this one, and again after it */
};

/* Small enough that the pipe carries it whole. */
typedef struct {
    pid_t group; /* to watch; negated, to forget; 0 for a folder */
    char folder[PIPE_BUF - sizeof(pid_t)];
} order;

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
static janitor *on_duty;

static void remove_folder(const char *path) {
    /* A dying stage may make one more file. */
    for (int tries = 0; tries < REMOVAL_TRIES; tries++) {
        folder_remove(path);
        if (access(path, F_OK) != 0)
            return;
        usleep(REMOVAL_PAUSE_MICROSECONDS);
    }
}

static _Noreturn void serve(arena *memory, int orders) {
    setsid(); /* out of reach of signals for the runner's group */
    for (int i = 0; i < COUNT_OF(endings); i++)
        signal(endings[i], SIG_IGN);
    order *taken = NULL;
    int count = 0;
    for (order next; read(orders, &next, sizeof next) == sizeof next;) {
        if (next.group >= 0)
            PUSH(memory, taken, count) = next;
        for (int i = 0; next.group < 0 && i < count; i++)
            if (taken[i].group == -next.group)
                taken[i].group = 0;
    }
    for (int i = 0; i < count; i++)
        if (taken[i].group)
            kill(-taken[i].group, SIGKILL);
    for (int i = 0; i < count; i++)
        if (*taken[i].folder)
            remove_folder(taken[i].folder);
    _exit(0);
}

/* Safe in a signal handler. */
static void dismiss(void *thing) {
    janitor *self = thing;
    if (on_duty != self)
        return;
    on_duty = self->outer;
    close(self->orders);
    while (waitpid(self->process, NULL, 0) < 0 && errno == EINTR)
        continue;
}

/* Whoever waits for the runner then finds nothing left. */
static void end_tidily(int number) {
    while (on_duty)
        dismiss(on_duty);
    raise(number);
}

status janitor_start(arena *memory, janitor **result) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail("cannot make a pipe: %m");
    pid_t process = fork();
    if (process < 0)
        return fail("cannot start a process: %m");
    if (process == 0) {
        close(ends[1]);
        serve(memory, ends[0]);
    }
    close(ends[0]);
    *result = NEW(memory, janitor, 1);
    **result = (janitor){.memory = memory, .process = process, .orders = ends[1], .outer = on_duty};
    on_duty = *result;
    arena_defer(memory, dismiss, on_duty);
    for (int i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        sigaction(endings[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(endings[i],
                      &(struct sigaction){.sa_handler = end_tidily, .sa_flags = SA_RESETHAND},
                      NULL);
    }
    return OK;
}

static bool tell(janitor *self, const order *message) {
    return write(self->orders, message, sizeof *message) == sizeof *message;
}

status janitor_make_folder(janitor *self, const char *parent, const char **path) {
    order message = {0};
    snprintf(message.folder, sizeof message.folder, "%s/.sluice-XXXXXX", parent);
    if (!mkdtemp(message.folder) || !tell(self, &message))
        return refuse("cannot write in %s: %m", parent);
    *path = text_from(self->memory, span_of(message.folder));
    return OK;
}

void janitor_watch(janitor *self, pid_t group) {
    tell(self, &(order){.group = group});
}

void janitor_forget(janitor *self, pid_t group) {
    tell(self, &(order){.group = -group});
}
