#include "tools/sluice/run/runner.h"

#include "filters/math/processor.h"
#include "pipes/events.h"
#include "pipes/files.h"
#include "pipes/inlet.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/publish/publish.h"
#include "tools/sluice/run/job.h"
#include "tools/sluice/run/store.h"

#include <omp.h>

/* A socket's whole path must fit in 107 bytes. */
enum { LONGEST_SOCKET_FOLDER = 80 };

/* The record and the cache must hold the count that the stages really get. */
static int64_t threads_here(int64_t asked) {
    int64_t count = asked < 1 ? processor_count() : asked;
    return count < omp_get_thread_limit() ? count : omp_get_thread_limit();
}

static status job_new(arena *memory, const plan *planned, const run_settings *with, job **result) {
    job *self = *result = NEW(memory, job, 1);
    *self = (job){.memory = memory,
                  .plan = planned,
                  .with = *with,
                  .tasks = NEW(memory, task, planned->stage_count),
                  .inputs = json_keep(memory, json_object()),
                  .stamps = json_keep(memory, json_object())};
    self->started = self->last_shown = clock_seconds();
    self->with.threads = threads_here(with->threads);
    TRY(place_plan(memory, with->placement, planned, with->threads, &self->layout));
    for (int i = 0; i < planned->stage_count; i++)
        self->tasks[i] = (task){.planned = &planned->stages[i],
                                .place = &self->layout.stages[i],
                                .threads = threads_here(self->layout.stages[i].threads),
                                .options = planned->stages[i].options,
                                .record = json_keep(memory, json_object()),
                                .why = "the cache is off"};
    for (int i = 0; !with->no_folder && i < planned->stage_count; i++)
        if (task_metrics_output(&self->tasks[i]) >= 0)
            self->tasks[i].captured[task_metrics_output(&self->tasks[i])] = true;
    if (with->tap)
        self->tasks[with->tap->stage].captured[with->tap->output] = true;
    launch_prepare(self);
    return OK;
}

static void open_cache(job *self) {
    if (self->with.no_cache)
        return;
    if (store_open(self->memory, &self->cache) != OK ||
        (self->janitor && janitor_make_folder(self->janitor, self->cache, &self->incoming) != OK)) {
        static bool told; /* a command may make many runs */
        if (!told)
            fprintf(stderr, "going on without the cache: %s\n", error_message());
        told = true;
        self->cache = NULL;
    }
}

static status consult_cache(job *self) {
    if (!self->cache)
        return OK;
    TRY(inputs_take_checksums(self));
    return reuse_decide(self);
}

/* This comes before the cache is consulted, as a stage's key depends on its host's processor. */
static status gather_members(job *self) {
    if (!job_has(self, START_BY_ENGINE) && !job_has(self, START_BY_HAND))
        return OK;
    TRY(inputs_take_checksums(self));
    TRY(control_open(self));
    return watch_joining(self);
}

static void repeat_cached_notes(job *self) {
    for (int i = 0; i < self->plan->stage_count; i++) {
        json_t *notes = json_object_get(self->tasks[i].record, "notes");
        for (size_t j = 0; j < json_array_size(notes); j++)
            display_note(self, &self->tasks[i], json_string_value(json_array_get(notes, j)));
    }
}

static status prepare(job *self) {
    const char *temporaries = folder_for_temporaries();
    TRY(janitor_start(self->memory, &self->janitor));
    TRY(janitor_make_folder(self->janitor,
                            strlen(temporaries) > LONGEST_SOCKET_FOLDER ? "/tmp" : temporaries,
                            &self->sockets));
    self->workshop = self->sockets;
    if (job_has(self, START_BY_ENGINE)) {
        TRY(outputs_hide_near(self, self->with.out ? self->with.out : ".", &self->workshop));
        self->workshop = path_resolve(self->memory, self->workshop);
    }
    TRY(publish_prepare(self));
    TRY(demands_prepare(self));
    return outputs_prepare(self);
}

static status carry_out(job *self, json_t **record) {
    TRY(prepare(self));
    open_cache(self);
    TRY(gather_members(self));
    TRY(consult_cache(self));
    repeat_cached_notes(self);
    TRY(launch_stages(self));
    TRY(inputs_take_checksums(self)); /* without the cache, the stages need not wait for these */
    TRY(watch_stages(self));
    run_tap *tap = self->with.tap;
    if (tap)
        return inlet_open_file(tap->memory, NULL,
                               captured_stream(self, &self->tasks[tap->stage], tap->output),
                               &tap->stream);
    if (!self->with.no_folder)
        names_add_to_samples(self);
    *record = record_of_run(self);
    TRY(publish_review(self, *record));
    TRY(outputs_publish(self, *record));
    TRY(publish_commit(self));
    if (self->with.out)
        json_object_set_new(*record, "folder", json_string_nocheck(self->with.out));
    if (self->with.show == SHOW_ALL)
        summary_print(self, *record);
    leftovers_mention(self, *record);
    publish_announce(self);
    return OK;
}

status run_plan(arena *memory, const plan *planned, const run_settings *with, json_t **record) {
    int64_t limit;
    TRY(store_limit(&limit));
    SCRATCH(scratch);
    *record = NULL;
    job *self;
    TRY(job_new(scratch, planned, with, &self));
    status outcome = carry_out(self, record);
    launch_stop(self);
    if (with->struck)
        *with->struck = self->host && self->outcome != OK && !self->stage_to_blame;
    json_keep(memory, *record);
    bool cached = self->cache != NULL;
    arena_clear(scratch);
    if (cached)
        store_trim(limit);
    return outcome;
}

status run_explain(arena *memory, const plan *planned, const run_settings *with) {
    bool use_stdout;
    TRY(run_check_outputs(planned, with, &use_stdout));
    job *self;
    TRY(job_new(memory, planned, with, &self));
    open_cache(self);
    TRY(consult_cache(self));
    grid *lines = grid_new(memory, 3);
    for (int i = 0; i < planned->stage_count; i++) {
        const task *each = &self->tasks[i];
        grid_left(lines, task_name(each));
        grid_left(lines, task_filter(each)->name);
        grid_left(lines, each->reused ? "cached" : text_format(memory, "runs: %s", each->why));
    }
    fputs(grid_text(lines), stdout);
    return OK;
}

status run_check_outputs(const plan *planned, const run_settings *with, bool *use_stdout) {
    SCRATCH(scratch);
    job *self;
    TRY(job_new(scratch, planned, with, &self));
    TRY(prepare(self));
    *use_stdout = outputs_use_stdout(self);
    return OK;
}

status run_check_places(const plan *planned, const placement *where) {
    SCRATCH(scratch);
    job *self;
    TRY(job_new(scratch, planned, &(run_settings){.placement = where}, &self));
    return demands_check_places(self);
}
