/* Decides which stages the cache stands in for, and keeps the results of the others.
 *
 * A built-in filter gives the same bytes for the same recipe, so its key names its streams. An
 * external one may not: each of its runs gets a new batch name, which later stages' recipes hold,
 * so results of two of its runs never mix. */
#include "filters/external/uses.h"
#include "pipes/events.h"
#include "pipes/reel.h"
#include "tools/sluice/programs.h"
#include "tools/sluice/run/recipe.h"
#include "tools/sluice/run/store.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *stream_path(const job *self, const char *folder, const char *batch, int output) {
    return text_format(self->memory, "%s/%s.%d", folder, batch, output);
}

const char *reuse_stream(const job *self, const task *source, int output) {
    return stream_path(self, source->reused ? self->cache : self->incoming, source->batch, output);
}

static const char *origin_of(const job *self, const task *each) {
    return text_format(self->memory, "%s/%s", self->plan->name, task_name(each));
}

/* Holds the recipe that this stage of this pipeline had last, to say what changed. */
static const char *last_recipe_path(const job *self, const task *each) {
    return text_format(self->memory, "%s/%s.last", self->cache,
                       checksum_of(span_of(origin_of(self, each))).text);
}

static const char *unusable_stream(const job *self, const task *each, json_t *record,
                                   const char *batch) {
    SCRATCH(scratch);
    reel *stream;
    const port *outputs = task_filter(each)->outputs;
    if (task_has_names(record) &&
        reel_open(scratch, stream_path(self, self->cache, batch, NAMES_OUTPUT), &stream) != OK)
        return "its cached result is damaged";
    for (int i = 0; i < port_count(outputs); i++) {
        if (!task_uses(each, i))
            continue;
        if (!json_object_get(json_object_get(record, "outputs"), outputs[i].name))
            return text_format(self->memory, "its output '%s' was not kept", outputs[i].name);
        if (reel_open(scratch, stream_path(self, self->cache, batch, i), &stream) != OK)
            return "its cached result is damaged";
    }
    return NULL;
}

/* A program's files and variables are those of the hosts that run it. A dry run has none to ask. */
static status compare_uses(job *self, task *each, json_t *uses) {
    if (uses && task_joins(each) && self->control)
        return control_compare_uses(each, uses);
    each->why = uses_change(self->memory, uses);
    return OK;
}

/* Takes the stage's entry if it is sound; otherwise sets its `why`. */
static status try_entry(job *self, task *each) {
    const char *path = store_entry_path(self->memory, self->cache, each->key);
    const char *batch = NULL;
    json_t *record = NULL;
    if (access(path, F_OK) != 0)
        each->why =
            recipe_change(self, each, store_load(self->memory, last_recipe_path(self, each)));
    else if (json_unpack(store_load(self->memory, path), "{ssso}", "batch", &batch, "record",
                         &record) != 0)
        each->why = "its cached result is damaged";
    else
        TRY(compare_uses(self, each, json_object_get(record, "uses")));
    if (!each->why)
        each->why = unusable_stream(self, each, record, batch);
    if (each->why)
        return OK;
    each->reused = each->settled = true;
    each->batch = batch;
    each->record = record;
    if (self->incoming)
        utimensat(AT_FDCWD, path, NULL, 0);
    return OK;
}

/* A stage that is started by hand cannot reach the cache: not to fill it, and not to read what its
 * sources put there. The stages after it are cached as ever. */
static const char *out_of_reach(const job *self, const task *each) {
    if (!task_shares_files(each))
        return "it is started by hand";
    for (int i = 0; i < self->plan->edge_count; i++)
        if (self->wires[i].from->task == each && !task_shares_files(self->wires[i].to->task))
            return "it feeds a stage that is started by hand";
    return NULL;
}

static const char *new_batch(const job *self, const task *each) {
    if (!task_program(each) && !outline_is_live(&each->planned->outline))
        return each->key;
    return text_format(self->memory, "%s-%d-%.0f", each->key, getpid(), clock_seconds() * 1e9);
}

static void tell_settled(const job *self, int position) {
    if (self->with.settled.hear)
        self->with.settled.hear(self->with.settled.context, position);
}

status reuse_decide(job *self) {
    if (self->incoming)
        programs_keep(self->cache, self->incoming);
    for (int i = 0; i < self->plan->stage_count; i++) {
        task *each = &self->tasks[i];
        each->recipe = recipe_of(self, each);
        each->key = each->recipe ? store_key(self->memory, each->recipe) : NULL;
        if (!each->key || task_is_writer(self, each)) {
            each->why = task_is_writer(self, each) ? "writers always run" : each->why;
            each->recipe = NULL;
            continue;
        }
        each->why = out_of_reach(self, each);
        if (!each->why)
            TRY(try_entry(self, each));
        if (!each->reused)
            each->batch = new_batch(self, each);
        else if (self->incoming)
            store_save(self->incoming, last_recipe_path(self, each), each->recipe);
    }
    for (int i = 0; i < self->plan->stage_count; i++)
        if (self->tasks[i].reused || !self->tasks[i].batch)
            tell_settled(self, i);
    return OK;
}

static bool sources_settled(const job *self, int position) {
    for (int i = 0; i < self->plan->edge_count; i++) {
        const planned_edge *link = &self->plan->edges[i];
        if (link->to_stage == position && !self->tasks[link->from_stage].settled)
            return false;
    }
    return true;
}

static bool keep_stream(const job *self, const task *each, int output) {
    return rename(reuse_stream(self, each, output),
                  stream_path(self, self->cache, each->batch, output)) == 0;
}

static void keep(job *self, task *each) {
    if (task_has_names(each->record) && !keep_stream(self, each, NAMES_OUTPUT))
        return;
    for (int i = 0; i < port_count(task_filter(each)->outputs); i++)
        if (task_uses(each, i) && !keep_stream(self, each, i))
            return;
    /* Outputs that other pipelines asked of the same stage stay in its entry. */
    const char *path = store_entry_path(self->memory, self->cache, each->key);
    json_t *record = json_keep(self->memory, json_deep_copy(each->record));
    const char *batch;
    json_t *outputs;
    if (json_unpack(store_load(self->memory, path), "{sss{so}}", "batch", &batch, "record",
                    "outputs", &outputs) == 0 &&
        same(batch, each->batch))
        json_object_update_missing(json_object_get(record, "outputs"), outputs);
    store_save(self->incoming, path,
               json_keep(self->memory,
                         json_pack("{ss ss ss sO}", "filter", task_filter(each)->name, "origin",
                                   origin_of(self, each), "batch", each->batch, "record", record)));
    store_save(self->incoming, last_recipe_path(self, each), each->recipe);
}

static void drop_checkpoints(const job *self, const task *each) {
    SCRATCH(scratch);
    text_list paths = store_checkpoints(scratch, self->cache, each->key);
    for (int i = 0; i < paths.count; i++)
        unlink(paths.values[i]);
}

/* A file that changed after its checksum was taken keeps its reader, and all after it, out. */
void reuse_keep_finished(job *self) {
    for (int i = 0; i < self->plan->stage_count; i++) {
        task *each = &self->tasks[i];
        if (each->batch && task_is_done(each) && !each->settled && sources_settled(self, i) &&
            inputs_unchanged(self, each)) {
            if (task_shares_files(each))
                keep(self, each);
            drop_checkpoints(self, each);
            each->settled = true;
            tell_settled(self, i);
        }
    }
}
