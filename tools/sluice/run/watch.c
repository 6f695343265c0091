/* Follows the members' news until all have ended, or one has failed. */
#include "pipes/events.h"
#include "tools/sluice/run/job.h"

#include <signal.h>
#include <sys/wait.h>

enum { LOCAL_PATIENCE = 60, ENGINE_SECONDS = 5 };

static const char *stage_title(const task *self) {
    return text_format(self->members->job->memory, "stage '%s' (%s)", task_name(self),
                       task_filter(self)->name);
}

const char *member_title(const member *self) {
    arena *memory = self->job->memory;
    const char *title = stage_title(self->task);
    bool ranked = self->task->place->ranked;
    if (self->number > 0 || ranked)
        title = text_format(memory, "%s %s %d", title, ranked ? "rank" : "replica", self->number);
    return member_host(self) ? text_format(memory, "%s on %s", title, member_host(self)) : title;
}

static void keep_first_fault(job *self, const char *title, status outcome) {
    if (self->outcome != OK)
        return;
    self->outcome = outcome;
    self->fault = text_format(self->memory, "%s: %s", title, error_message());
}

void stage_fails(task *self, status outcome) {
    keep_first_fault(self->members->job, stage_title(self), outcome);
}

void member_fails(member *self, status outcome) {
    if (outcome == OK)
        return;
    keep_first_fault(self->job, member_title(self), outcome);
    control_dismiss(self, outcome);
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

static void take_error(member *from, json_t *event) {
    const char *text = json_string_value(json_object_get(event, "text"));
    from->error = text_from(from->job->memory, span_of(text));
    from->cut_off = json_is_true(json_object_get(event, "cut_off"));
}

/* The lead reports for its stage. A process may end in mid-line, so a garbled event is no fault
 * by itself; but a `done` after it does not count. */
static void take_event(member *from, json_t *event) {
    if (!event_is_sound(event)) {
        from->garbled = true;
        return;
    }
    const char *kind = json_string_value(json_object_get(event, "event"));
    from->silent_ticks = 0;
    if (same(kind, "error"))
        take_error(from, event);
    else if (same(kind, "progress"))
        take_progress(from, event);
    else if (from->number == 0 || same(kind, "uses"))
        take_report(from->job, from->task, kind, event);
    if (same(kind, "done") && !from->done && !from->garbled) {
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
    else if (ended->garbled && WEXITSTATUS(how) == OK)
        error_set("it sent a report that cannot be read");
    else
        error_set("ended with exit status %d before it was done", WEXITSTATUS(how));
    /* Ranks leave it to their lead to tell of a failure. */
    if (WEXITSTATUS(how) == OK && (ended->done || (ended->number && ended->task->place->ranked)))
        return OK;
    return WEXITSTATUS(how) == REFUSED ? REFUSED : FAILED;
}

/* A member that is lost is the cause, and not one that complains of its link to that. */
static void look_for_losses(job *self) {
    for (int i = 0; i < self->member_count && self->outcome == OK; i++)
        member_fails(&self->members[i], control_check(&self->members[i]));
}

static status take_ending(member *from, json_t *ending) {
    task *whole = from->task;
    int how = W_EXITCODE(FAILED, 0);
    json_unpack(ending, "{sisFsI}", "status", &how, "cpu_seconds", &from->cpu_seconds, "memory",
                &from->memory);
    from->state = MEMBER_ENDED;
    if (from->cut_off)
        look_for_losses(from->job);
    if (from->job->outcome == OK)
        from->job->stage_to_blame = from->error && !from->cut_off;
    TRY(judge(from, how));
    if (task_is_running(whole))
        return OK;
    for (int i = 0; i < whole->place->members; i++)
        control_dismiss(&whole->members[i], OK);
    record_costs(whole);
    display_finished(from->job, whole);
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

/* Silence is counted in the runner's own ticks, so that a suspended machine kills nothing. */
static status check_heartbeat(member *each) {
    double patience = each->job->control ? each->job->layout.patience : LOCAL_PATIENCE;
    if (each->state != MEMBER_RUNNING || ++each->silent_ticks * TICK_MS <= patience * 1000)
        return OK;
    return fail("no heartbeat for %g s; it is stopped or stuck%s", patience,
                task_joins(each->task) ? ", or its host or link is down" : "");
}

/* Its connection stays alive while it waits on a file server that has stopped answering. */
static status check_search(member *each) {
    double patience = each->job->layout.join_patience;
    bool searching = each->state == MEMBER_CHECKING || each->state == MEMBER_COMPARING;
    each->searching_ticks = searching ? each->searching_ticks + 1 : 0;
    if (!searching || (double)each->searching_ticks * TICK_MS <= patience * 1000)
        return OK;
    return fail("it did not check its files within %g s, so their file system may be stuck; the "
                "placement file's join_patience gives it longer",
                patience);
}

static void tick(job *self) {
    look_for_losses(self);
    for (member *each = self->members; each < self->members + self->member_count; each++) {
        member_fails(each, invite_check(each));
        member_fails(each, check_search(each));
        member_fails(each, check_heartbeat(each));
    }
    display_progress(self);
}

static status wait_for_news(job *self) {
    SCRATCH(scratch);
    int *feeds = NEW(scratch, int, PROCESS_FEEDS * self->member_count);
    int count = 0;
    for (const member *each = self->members; each < self->members + self->member_count; each++) {
        if (each->process)
            process_list_feeds(each->process, feeds, &count);
        if (each->number == 0 && each->task->engine)
            process_list_feeds(each->task->engine, feeds, &count);
    }
    return channel_wait(self->control, feeds, count);
}

static void attend(job *self) {
    if (self->control)
        control_attend(self);
    for (member *each = self->members; each < self->members + self->member_count; each++) {
        if (each->process && self->outcome == OK)
            process_attend(each->process, member_take_news, each);
        if (each->number == 0 && each->task->engine && self->outcome == OK)
            process_attend(each->task->engine, invite_take_news, each->task);
    }
}

static bool all_have_reached(const job *self, member_state state) {
    for (int i = 0; i < self->member_count; i++)
        if (self->members[i].state < state)
            return false;
    return true;
}

static status watch_until(job *self, member_state state) {
    double last_tick = clock_seconds();
    while (self->outcome == OK && !all_have_reached(self, state)) {
        TRY(invite_call_engines(self));
        TRY(wait_for_news(self));
        attend(self);
        if (clock_seconds() - last_tick >= TICK_MS / 1000.0) {
            last_tick = clock_seconds();
            tick(self);
        }
    }
    display_wipe(self);
    if (self->outcome != OK)
        error_set("%s%s", self->fault, control_other_losses(self));
    return self->outcome;
}

status watch_joining(job *self) {
    return watch_until(self, MEMBER_READY);
}

/* An engine that is left to end by itself records its job as a success. */
status watch_stages(job *self) {
    TRY(watch_until(self, MEMBER_ENDED));
    double deadline = clock_seconds() + ENGINE_SECONDS;
    for (int i = 0; i < self->plan->stage_count; i++)
        while (self->tasks[i].engine && clock_seconds() < deadline && self->outcome == OK) {
            TRY(wait_for_news(self));
            attend(self);
        }
    launch_stop(self);
    return OK;
}
