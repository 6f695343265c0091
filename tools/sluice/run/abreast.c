#include "tools/sluice/run/abreast.h"

#include "pipes/events.h"
#include "tools/sluice/run/store.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    queued_run *run;
    const char **marks; /* [stages]: equal for stages that the cache takes to be one */
    bool started;
} entry;

typedef struct {
    entry taken; /* its run is NULL while the lane is free */
    group child;
    int news; /* from the child: the position of each stage that nobody need wait for any more */
    double since;
} lane;

struct abreast {
    arena *memory;
    janitor *cleaner;
    const char *folder;
    lane *lanes;
    int lane_count;
    entry *queue;
    int queued;
    json_t *settled; /* its keys are marks */
};

abreast *abreast_new(arena *memory, int lanes, janitor *cleaner, const char *folder) {
    abreast *self = NEW(memory, abreast, 1);
    *self = (abreast){memory, cleaner,
                      folder, NEW(memory, lane, lanes),
                      lanes,  .settled = json_keep(memory, json_object())};
    return self;
}

static const char **mark_stages(const queued_run *run) {
    const plan *planned = run->plan;
    const char **marks = NEW(run->memory, const char *, planned->stage_count + 1);
    for (int i = 0; i < planned->stage_count; i++) {
        const planned_stage *each = &planned->stages[i];
        json_t *facts =
            json_keep(run->memory, json_pack("[oOI]", json_of_text(each->outline.filter->name),
                                             each->options, (json_int_t)run->with.seed));
        for (const planned_edge *edge = planned->edges; edge < planned->edges + planned->edge_count;
             edge++)
            if (edge->to_stage == i)
                json_array_append_new(facts, json_pack("[isi]", edge->to_port,
                                                       marks[edge->from_stage], edge->from_port));
        const char *key = store_key(run->memory, facts);
        marks[i] = key ? key : each->outline.name;
    }
    return marks;
}

void abreast_add(abreast *self, queued_run *run) {
    PUSH(self->memory, self->queue, self->queued) = (entry){run, mark_stages(run)};
}

static bool must_wait(const abreast *self, const entry *next) {
    for (const char **mark = next->marks; *mark; mark++)
        for (int i = 0; i < self->lane_count && !json_object_get(self->settled, *mark); i++)
            if (self->lanes[i].taken.run && text_position(self->lanes[i].taken.marks, *mark) >= 0)
                return true;
    return false;
}

static const char *result_path(arena *memory, const abreast *self, const lane *own) {
    return text_format(memory, "%s/run-%d.json", self->folder, (int)own->child.id);
}

static void tell_settled(void *news, int position) {
    if (write(*(const int *)news, &position, sizeof position) < 0)
        _exit(FAILED);
}

static _Noreturn void be_child(const abreast *self, lane *own, int news) {
    const queued_run *run = own->taken.run;
    setsid();
    janitor_leave_to_parent();
    own->child.id = getpid();
    run_settings with = run->with;
    with.show = with.show == SHOW_PROGRESS ? SHOW_NOTHING : with.show; /* they share one screen */
    with.placement = place_lane(run->memory, with.placement, (int)(own - self->lanes));
    with.settled = (run_listener){tell_settled, &news};
    json_t *record;
    status outcome = run_plan(run->memory, run->plan, &with, &record);
    json_t *result =
        json_pack("[ioO?b]", outcome, json_of_text(error_message()), record, run->struck);
    _exit(json_dump_file(result, result_path(run->memory, self, own), JSON_COMPACT) != 0);
}

static status start(abreast *self, lane *own, entry *next) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail("cannot make a pipe: %m");
    *own = (lane){*next, {.id = fork(), .gently = true}, ends[0], clock_seconds()};
    if (own->child.id == 0)
        be_child(self, own, ends[1]);
    close(ends[1]);
    if (own->child.id < 0)
        return fail("cannot start a process: %m");
    janitor_watch(self->cleaner, own->child);
    next->started = true;
    return OK;
}

static status fill_lanes(abreast *self) {
    entry *next = self->queue;
    for (lane *own = self->lanes; own < self->lanes + self->lane_count; own++) {
        if (own->taken.run)
            continue;
        while (next < self->queue + self->queued && (next->started || must_wait(self, next)))
            next++;
        if (next < self->queue + self->queued)
            TRY(start(self, own, next));
    }
    return OK;
}

static void collect(abreast *self, lane *own) {
    queued_run *run = own->taken.run;
    close(own->news);
    janitor_forget(self->cleaner, own->child);
    waitpid(own->child.id, NULL, 0);
    const char *path = result_path(run->memory, self, own);
    int outcome;
    int struck = true;
    if (json_unpack(json_keep(run->memory, json_load_file(path, JSON_ALLOW_NUL, NULL)), "[isob]",
                    &outcome, &run->error, &run->record, &struck) != 0) {
        outcome = FAILED;
        run->error = "its runner was killed, or could not write its result";
    }
    unlink(path);
    run->outcome = (status)outcome;
    run->struck = struck;
    run->record = outcome == OK ? run->record : NULL;
    run->seconds = clock_seconds() - own->since;
    run->ended = true;
    own->taken.run = NULL;
}

static status hear_news(abreast *self) {
    SCRATCH(scratch);
    struct pollfd *heard = NEW(scratch, struct pollfd, self->lane_count);
    for (int i = 0; i < self->lane_count; i++)
        heard[i] = (struct pollfd){self->lanes[i].taken.run ? self->lanes[i].news : -1, POLLIN};
    if (poll(heard, (nfds_t)self->lane_count, -1) < 0 && errno != EINTR)
        return fail("cannot wait for the runs: %m");
    for (int i = 0; i < self->lane_count; i++) {
        lane *own = &self->lanes[i];
        int position;
        if (!own->taken.run || !heard[i].revents)
            continue;
        if (read(own->news, &position, sizeof position) == sizeof position)
            json_object_set_new(self->settled, own->taken.marks[position], json_true());
        else
            collect(self, own);
    }
    return OK;
}

status abreast_await(abreast *self, const queued_run *run) {
    while (!run->ended) {
        TRY(fill_lanes(self));
        TRY(hear_news(self));
    }
    return OK;
}
