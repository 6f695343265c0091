#include "tools/sluice/run/series.h"

#include "pipes/files.h"
#include "tools/sluice/run/janitor.h"

#include <stdlib.h>

struct series {
    arena *memory;
    const char *folder;
    int temporaries;
    json_t *copies; /* a pipe's path -> its copy's */
};

static void use_private_cache(const series *self) {
    setenv("SLUICE_CACHE", self->folder, true);
}

status series_start(arena *memory, bool no_cache, const placement *where, series **result) {
    series *self = *result = NEW(memory, series, 1);
    *self = (series){.memory = memory, .copies = json_keep(memory, json_object())};
    janitor *cleaner;
    TRY(janitor_start(memory, &cleaner));
    TRY(janitor_make_folder(cleaner, where ? path_resolve(memory, ".") : folder_for_temporaries(),
                            &self->folder));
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

status series_run(series *self, arena *memory, json_t *pipeline, const run_settings *with,
                  json_t **record) {
    plan *planned;
    TRY(plan_from_json(memory, pipeline, (text_list){0}, &planned));
    run_settings how = *with;
    for (int i = 0; i < planned->stage_count; i++) {
        TRY(replace_pipes(self, &planned->stages[i]));
        how.keep_live |= outline_is_live(&planned->stages[i].outline);
    }
    if (how.keep_live)
        use_private_cache(self);
    return run_plan(memory, planned, &how, record);
}
