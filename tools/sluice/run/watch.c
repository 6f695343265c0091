/* Follows the stages' events until all have ended, or one has failed. */
#include "pipes/events.h"
#include "tools/sluice/run/job.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Silence is counted in the runner's own ticks, so that a suspended machine kills nothing. */
enum { TICK_MS = 100, MOST_SILENT_TICKS = 600, READ_BYTES = 1 << 16, LONGEST_LINE = 16 << 20 };

static void take_event(job *self, task *from, const char *line) {
    json_t *event = json_loads(line, 0, NULL);
    const char *kind = "";
    const char *text = "";
    const char *round = "";
    json_unpack(event, "{sss?ss?s}", "event", &kind, "text", &text, "round", &round);
    from->silent_ticks = 0;
    if (same(kind, "progress"))
        json_unpack(event, "{sIsIsI}", "done", &from->work_done, "total", &from->work_total, "rows",
                    &from->rows);
    else if (same(kind, "error"))
        from->error = text_from(self->memory, span_of(text));
    else if (record_event(from, kind, event) && same(kind, "note"))
        display_note(self, from,
                     *round ? text_format(self->memory, "%s (round %s)", text, round) : text);
    if (same(kind, "done")) {
        from->done = true;
        reuse_keep_finished(self);
    }
    json_decref(event);
}

/* Hands over each whole line that has come, and the rest when the pipe closes. */
static void drain(job *self, task *from, feed *pipe, void (*take)(job *, task *, const char *)) {
    while (pipe->descriptor >= 0) {
        pipe->buffer = arena_reserve(self->memory, pipe->buffer, pipe->used + READ_BYTES + 1, 1);
        ssize_t count = read(pipe->descriptor, pipe->buffer + pipe->used, READ_BYTES);
        if (count < 0)
            return;
        pipe->used += (size_t)count;
        if ((count == 0 && pipe->used) || pipe->used > LONGEST_LINE)
            pipe->buffer[pipe->used++] = '\n';
        char *line = pipe->buffer;
        for (char *end; (end = memchr(line, '\n', pipe->used)); line = end + 1) {
            *end = '\0';
            take(self, from, line);
            pipe->used -= (size_t)(end + 1 - line);
        }
        memmove(pipe->buffer, line, pipe->used);
        if (count == 0) {
            close(pipe->descriptor);
            pipe->descriptor = -1;
        }
    }
}

static status judge(const task *ended, int how) {
    if (WIFSIGNALED(how))
        return fail("killed by signal %d (%s)%s", WTERMSIG(how), strsignal(WTERMSIG(how)),
                    WTERMSIG(how) == SIGKILL ? "; the machine may have run out of memory" : "");
    if (ended->error)
        error_set("%s", ended->error);
    else
        error_set("ended with exit status %d before it was done", WEXITSTATUS(how));
    if (WEXITSTATUS(how) == OK && ended->done)
        return OK;
    return WEXITSTATUS(how) == REFUSED ? REFUSED : FAILED;
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* Its event pipe has closed, so it has ended or is about to. */
static status reap(job *self, task *ended) {
    int how = 0;
    struct rusage usage;
    waitid(P_PID, (id_t)ended->process, &(siginfo_t){0}, WEXITED | WNOWAIT);
    kill(-ended->process, SIGKILL); /* whatever it left behind */
    janitor_forget(self->janitor, ended->process);
    wait4(ended->process, &how, 0, &usage);
    ended->process = 0;
    drain(self, ended, &ended->output, display_output);
    TRY(judge(ended, how));
    json_object_set_new(ended->record, "cpu_seconds",
                        json_real(seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime)));
    json_object_set_new(ended->record, "memory", json_integer(usage.ru_maxrss * 1024));
    display_finished(self, ended);
    return OK;
}

static status attend(job *self, task *each, bool ticked) {
    drain(self, each, &each->output, display_output);
    drain(self, each, &each->events, take_event);
    if (each->events.descriptor < 0)
        return reap(self, each);
    each->silent_ticks += ticked;
    if (each->silent_ticks > MOST_SILENT_TICKS)
        return fail("no heartbeat for %d s; it is stopped or stuck",
                    MOST_SILENT_TICKS * TICK_MS / 1000);
    return OK;
}

status watch_stages(job *self) {
    struct pollfd *pipes = NEW(self->memory, struct pollfd, 2 * self->plan->stage_count);
    for (double last_tick = clock_seconds();;) {
        nfds_t count = 0;
        for (int i = 0; i < self->plan->stage_count; i++)
            if (self->tasks[i].process) {
                pipes[count++] = (struct pollfd){self->tasks[i].events.descriptor, POLLIN};
                pipes[count++] = (struct pollfd){self->tasks[i].output.descriptor, POLLIN};
            }
        if (count == 0)
            return OK;
        if (poll(pipes, count, TICK_MS) < 0 && errno != EINTR)
            return fail("cannot wait for the stages: %m");
        bool ticked = clock_seconds() - last_tick >= TICK_MS / 1000.0;
        for (int i = 0; i < self->plan->stage_count; i++) {
            task *each = &self->tasks[i];
            if (each->process)
                TRY_AT(attend(self, each, ticked), "stage '%s' (%s)", task_name(each),
                       task_filter(each)->name);
        }
        if (ticked) {
            last_tick = clock_seconds();
            display_progress(self);
        }
    }
}
