/* Follows the members' news until all have ended, or one has failed. */
#include "pipes/events.h"
#include "tools/sluice/run/job.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

/* Silence is counted in the runner's own ticks, so that a suspended machine kills nothing. */
enum { TICK_MS = 100, MOST_SILENT_TICKS = 600 };

const char *member_title(const member *self) {
    arena *memory = self->job->memory;
    const task *whole = self->task;
    const char *title =
        text_format(memory, "stage '%s' (%s)", task_name(whole), task_filter(whole)->name);
    if (self->number > 0)
        title = text_format(memory, "%s, %s %d", title, whole->place->ranked ? "rank" : "replica",
                            self->number);
    return title;
}

void member_fails(member *self, status outcome) {
    job *run = self->job;
    if (outcome == OK || run->outcome != OK)
        return;
    run->outcome = outcome;
    run->fault = text_format(run->memory, "%s: %s", member_title(self), error_message());
}

static void take_report(job *self, task *from, const char *kind, json_t *event) {
    const char *text = "";
    const char *round = "";
    json_unpack(event, "{s?ss?s}", "text", &text, "round", &round);
    if (record_event(from, kind, event) && same(kind, "note"))
        display_note(self, from,
                     *round ? text_format(self->memory, "%s (round %s)", text, round) : text);
}

/* The lead of replicas only deals the work, so the first of them tells how far that is. */
static void take_progress(member *from, json_t *event) {
    task *whole = from->task;
    if (from->number == 0)
        json_unpack(event, "{sI}", "rows", &whole->rows);
    if (from->number == (whole->place->members > 1 && !whole->place->ranked))
        json_unpack(event, "{sIsI}", "done", &whole->work_done, "total", &whole->work_total);
}

/* The lead reports for its stage. */
static void take_event(member *from, json_t *event) {
    const char *kind = "";
    const char *text = "";
    json_unpack(event, "{sss?s}", "event", &kind, "text", &text);
    from->silent_ticks = 0;
    if (same(kind, "error"))
        from->error = text_from(from->job->memory, span_of(text));
    else if (same(kind, "progress"))
        take_progress(from, event);
    else if (from->number == 0 || same(kind, "uses"))
        take_report(from->job, from->task, kind, event);
    if (same(kind, "done") && !from->done) {
        from->done = true;
        from->task->members_done++;
        reuse_keep_finished(from->job);
    }
}

static status judge(const member *ended, int how) {
    if (WIFSIGNALED(how))
        return fail("killed by signal %d (%s)%s", WTERMSIG(how), strsignal(WTERMSIG(how)),
                    WTERMSIG(how) == SIGKILL ? "; the machine may have run out of memory" : "");
    if (ended->error)
        error_set("%s", ended->error);
    else
        error_set("ended with exit status %d before it was done", WEXITSTATUS(how));
    /* Ranks leave it to their lead to tell of a failure. */
    if (WEXITSTATUS(how) == OK && (ended->done || (ended->number && ended->task->place->ranked)))
        return OK;
    return WEXITSTATUS(how) == REFUSED ? REFUSED : FAILED;
}

static status take_ending(member *from, json_t *ending) {
    task *whole = from->task;
    int how = W_EXITCODE(FAILED, 0);
    json_unpack(ending, "{sisFsI}", "status", &how, "cpu_seconds", &from->cpu_seconds, "memory",
                &from->memory);
    from->state = MEMBER_ENDED;
    TRY(judge(from, how));
    if (!task_is_running(whole)) {
        record_costs(whole);
        display_finished(from->job, whole);
    }
    return OK;
}

void member_take_news(void *context, news kind, const char *text) {
    member *from = context;
    if (kind == NEWS_PRINTED) {
        display_output(from->job, from->task, text);
        return;
    }
    json_t *fields = json_loads(text, 0, NULL);
    if (kind == NEWS_EVENT)
        take_event(from, fields);
    else
        member_fails(from, take_ending(from, fields));
    json_decref(fields);
}

static status check_heartbeat(member *each) {
    if (each->state != MEMBER_RUNNING || ++each->silent_ticks <= MOST_SILENT_TICKS)
        return OK;
    return fail("no heartbeat for %d s; it is stopped or stuck",
                MOST_SILENT_TICKS * TICK_MS / 1000);
}

static status wait_for_news(job *self) {
    SCRATCH(scratch);
    int *feeds = NEW(scratch, int, PROCESS_FEEDS * self->member_count);
    int count = 0;
    for (int i = 0; i < self->member_count; i++)
        if (self->members[i].process)
            process_list_feeds(self->members[i].process, feeds, &count);
    struct pollfd *items = NEW(scratch, struct pollfd, count);
    for (int i = 0; i < count; i++)
        items[i] = (struct pollfd){feeds[i], POLLIN};
    if (poll(items, (nfds_t)count, TICK_MS) < 0 && errno != EINTR)
        return fail("cannot wait for the stages: %m");
    return OK;
}

static bool any_runs(const job *self) {
    for (int i = 0; i < self->plan->stage_count; i++)
        if (task_is_running(&self->tasks[i]))
            return true;
    return false;
}

status watch_stages(job *self) {
    for (double last_tick = clock_seconds(); self->outcome == OK && any_runs(self);) {
        TRY(wait_for_news(self));
        for (member *each = self->members; each < self->members + self->member_count; each++)
            if (each->process && self->outcome == OK)
                process_attend(each->process, member_take_news, each);
        if (clock_seconds() - last_tick < TICK_MS / 1000.0)
            continue;
        last_tick = clock_seconds();
        for (member *each = self->members; each < self->members + self->member_count; each++)
            member_fails(each, check_heartbeat(each));
        display_progress(self);
    }
    if (self->outcome != OK)
        error_set("%s", self->fault);
    return self->outcome;
}
