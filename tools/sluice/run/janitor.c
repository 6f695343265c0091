#include "tools/sluice/run/janitor.h"

#include "pipes/events.h"
#include "pipes/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REMOVAL_TRIES = 20, REMOVAL_PAUSE_MICROSECONDS = 10000, GRACE_SECONDS = 3 };

struct janitor {
    arena *memory;
    pid_t process;
    int orders;
    janitor *outer; /* on duty before this one, and again after it */
};

/* Small enough that the pipe carries it whole. */
typedef struct {
    group watched; /* with its id negated, to forget; 0 for a folder */
    char folder[PIPE_BUF - sizeof(group)];
} order;

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
static janitor *on_duty;

void group_ask_to_end(group *self) {
    if (self->asked)
        return;
    self->asked = clock_seconds();
    kill(self->id, self->gently ? SIGTERM : SIGKILL);
}

/* The leader need not be this process's child. */
static void wait_for_leader(const group *self) {
    int handle = (int)syscall(SYS_pidfd_open, self->id, 0);
    double left = self->asked + GRACE_SECONDS - clock_seconds();
    if (left > 0 && (handle >= 0 || errno != ESRCH))
        poll(&(struct pollfd){handle, POLLIN}, 1, (int)(left * 1000));
    if (handle >= 0)
        close(handle);
}

void group_end(group *self) {
    group_ask_to_end(self);
    if (self->gently)
        wait_for_leader(self);
    kill(-self->id, SIGKILL);
}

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
        if (next.watched.id >= 0)
            PUSH(memory, taken, count) = next;
        for (int i = 0; next.watched.id < 0 && i < count; i++)
            if (taken[i].watched.id == -next.watched.id)
                taken[i].watched.id = 0;
    }
    for (int i = 0; i < count; i++)
        if (taken[i].watched.id)
            group_ask_to_end(&taken[i].watched);
    for (int i = 0; i < count; i++)
        if (taken[i].watched.id)
            group_end(&taken[i].watched);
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

void janitor_leave_to_parent(void) {
    for (; on_duty; on_duty = on_duty->outer)
        close(on_duty->orders);
}

static bool tell(janitor *self, const order *message) {
    return write(self->orders, message, sizeof *message) == sizeof *message;
}

status janitor_make_folder(janitor *self, const char *parent, const char **path) {
    order message = {0};
    snprintf(message.folder, sizeof message.folder, "%s/" HIDDEN_PREFIX "XXXXXX", parent);
    if (!mkdtemp(message.folder) || !tell(self, &message))
        return cannot_write(message.folder);
    *path = text_from(self->memory, span_of(message.folder));
    return OK;
}

void janitor_watch(janitor *self, group watched) {
    tell(self, &(order){.watched = watched});
}

void janitor_forget(janitor *self, group watched) {
    tell(self, &(order){.watched.id = -watched.id});
}
