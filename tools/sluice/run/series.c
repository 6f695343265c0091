#include "tools/sluice/run/series.h"

#include "pipes/events.h"
#include "pipes/files.h"

#include <stdlib.h>

struct series {
    arena *memory;
    const char *folder;
    int temporaries;
    abreast *lanes; /* NULL if the runs take turns */
    json_t *copies; /* a pipe's path -> its copy's */
};

static void use_private_cache(const series *self) {
    setenv("SLUICE_CACHE", self->folder, true);
}

status series_start(arena *memory, bool no_cache, const placement *where, int replicas,
                    series **result) {
    series *self = *result = NEW(memory, series, 1);
    *self = (series){.memory = memory, .copies = json_keep(memory, json_object())};
    janitor *cleaner;
    TRY(janitor_start(memory, &cleaner));
    TRY(janitor_make_folder(cleaner, where ? path_resolve(memory, ".") : folder_for_temporaries(),
                            &self->folder));
    if (replicas > 1)
        self->lanes = abreast_new(memory, replicas, cleaner, self->folder);
    if (no_cache)
        use_private_cache(self);
    return OK;
}

const char *series_temporary(series *self) {
    return text_format(self->memory, "%s/%d", self->folder, ++self->temporaries);
}

/* Changes the text of `path` in place. */
static status replace_pipe(series *self, json_t *path) {
    const char *pipe = json_string_value(path);
    if (!pipe || !path_is_stream(pipe))
        return OK;
    if (!json_object_get(self->copies, pipe)) {
        const char *copy = text_format(self->memory, "%s/%s", series_temporary(self),
                                       same(pipe, "-") ? "stdin" : basename(pipe));
        TRY(file_clone(pipe, copy));
        json_object_set_new(self->copies, pipe, json_string_nocheck(copy));
        use_private_cache(self);
    }
    json_string_set_nocheck(path, json_string_value(json_object_get(self->copies, pipe)));
    return OK;
}

static status replace_pipes(series *self, const planned_stage *reader) {
    for (const option *each = reader->outline.filter->options; each && each->name; each++) {
        json_t *value = json_object_get(reader->options, each->name);
        if (each->kind == KIND_INPUT)
            TRY(replace_pipe(self, value));
        for (size_t i = 0; each->kind == KIND_INPUTS && i < json_array_size(value); i++)
            TRY(replace_pipe(self, json_array_get(value, i)));
    }
    return OK;
}

static status plan_run(series *self, json_t *pipeline, queued_run *run) {
    plan *planned;
    TRY(plan_from_json(run->memory, pipeline, (text_list){0}, &planned));
    for (int i = 0; i < planned->stage_count; i++) {
        TRY(replace_pipes(self, &planned->stages[i]));
        run->with.keep_live |= outline_is_live(&planned->stages[i].outline);
    }
    if (run->with.keep_live)
        use_private_cache(self);
    run->plan = planned;
    return OK;
}

static void conclude(queued_run *run, status outcome) {
    run->ended = true;
    run->outcome = outcome;
    run->error = text_from(run->memory, span_of(error_message()));
}

queued_run *series_add(series *self, json_t *pipeline, const run_settings *with) {
    queued_run *run = NEW(self->memory, queued_run, 1);
    *run = (queued_run){.memory = arena_new(self->memory), .with = *with};
    run->with.struck = &run->struck;
    status planned = plan_run(self, pipeline, run);
    if (planned != OK)
        conclude(run, planned);
    else if (self->lanes)
        abreast_add(self->lanes, run);
    return run;
}

status series_await(series *self, queued_run *run) {
    if (self->lanes)
        TRY(abreast_await(self->lanes, run));
    if (!run->ended) {
        double started = clock_seconds();
        conclude(run, run_plan(run->memory, run->plan, &run->with, &run->record));
        run->seconds = clock_seconds() - started;
    }
    if (run->outcome != OK)
        error_set("%s", run->error);
    return run->outcome;
}

status series_run(series *self, arena *memory, json_t *pipeline, const run_settings *with,
                  json_t **record) {
    queued_run run = {.memory = memory, .with = *with};
    TRY(plan_run(self, pipeline, &run));
    return run_plan(memory, run.plan, &run.with, record);
}
