#include "tools/sluice/run/recipe.h"

#include "filters/external/external.h"
#include "filters/math/processor.h"
#include "pipes/events.h"
#include "pipes/files.h"

#include <stdlib.h>

json_t *recipe_platform(arena *memory) {
    checksum build;
    if (checksum_of_file("/proc/self/exe", -1, &build) != OK)
        return NULL;
    return json_keep(memory, json_pack("[ss]", build.text, processor_description(memory)));
}

json_t *job_platform(job *self) {
    if (!self->platform)
        self->platform = recipe_platform(self->memory);
    return self->platform;
}

/* Of the hosts that compute it. Where all are alike, it does not matter how many they are. */
static json_t *platform_of(job *self, const task *each) {
    json_t *all = json_keep(self->memory, json_array());
    bool alike = true;
    for (const member *own = each->members; own < each->members + each->place->members; own++) {
        json_array_append(all, own->platform ? own->platform : job_platform(self));
        alike &= json_equal(json_array_get(all, 0), json_array_get(all, (size_t)own->number));
    }
    return alike ? json_array_get(all, 0) : all;
}

static json_t *unknowable(task *each, const char *why) {
    each->why = why;
    return NULL;
}

const char *task_program(const task *self) {
    return task_filter(self)->external ? task_filter(self)->name
                                       : external_model_program(&self->planned->outline);
}

static json_t *with_program(arena *memory, task *each, json_t *recipe) {
    const char *path = task_program(each);
    const char *identity = each->members->identity;
    if (!path)
        return recipe;
    if (!identity && external_identify(memory, path, &identity) != OK)
        return unknowable(each, text_from(memory, span_of(error_message())));
    for (int i = 1; i < each->place->members && each->members[i].identity; i++)
        if (!same(each->members[i].identity, identity))
            return unknowable(each, "its hosts start its program differently");
    json_object_set_new(recipe, "program, its interpreter or the current folder",
                        json_string(identity));
    /* A program may draw other random numbers, or fill one output differently, when another is
     * read. */
    json_int_t used = 0;
    for (int i = 0; i < MOST_PORTS; i++)
        used |= (json_int_t)task_uses(each, i) << i;
    json_object_set_new(recipe, "set of outputs in use", json_integer(used));
    return recipe;
}

json_t *recipe_of(job *self, task *each) {
    arena *memory = self->memory;
    json_t *platform = job_platform(self) ? platform_of(self, each) : NULL;
    if ((outline_is_live(&each->planned->outline) && !self->with.keep_live) || !platform)
        return unknowable(each, "its result may change at any time");
    json_t *files = json_keep(memory, json_object());
    text_list paths = task_paths(memory, each, KIND_INPUT);
    for (int i = 0; i < paths.count; i++) {
        json_t *sum = json_object_get(self->inputs, inputs_name(self, each, paths.values[i]));
        if (!sum)
            return unknowable(each,
                              "its files are on another host, so later stages may yet be cached");
        if (json_is_null(sum))
            return unknowable(each, "it reads standard input or a pipe");
        json_object_set_nocheck(files, paths.values[i], sum);
    }
    json_t *sources = json_keep(memory, json_array());
    for (int i = 0; i < self->plan->edge_count; i++) {
        const planned_edge *link = &self->plan->edges[i];
        const task *source = &self->tasks[link->from_stage];
        if (&self->tasks[link->to_stage] != each)
            continue;
        if (!source->recipe)
            return unknowable(each,
                              text_format(memory, "'%s' cannot be cached", task_name(source)));
        json_array_append_new(sources,
                              json_pack("[isi]", link->to_port, source->batch, link->from_port));
        if (task_filter(each)->inputs[link->to_port].several) /* the stage is told this name */
            json_array_append_new(sources, json_string(task_name(source)));
    }
    json_t *recipe = json_keep(
        memory,
        json_pack("{ss sO sO sI sI sO sO}", "filter", task_filter(each)->name, "options",
                  each->planned->options, "files", files, "seed", (json_int_t)self->with.seed,
                  "threads", (json_int_t)each->threads, "platform", platform, "sources", sources));
    if (each->place->ranked) /* unlike replicas, they change the rounding */
        json_object_set_new(recipe, "number of ranks", json_integer(each->place->members));
    /* Only its own word vouches for what it read, so other runs must not take its results. */
    if (!task_shares_files(each))
        json_object_set_new(recipe, "host", json_string(each->members->host));
    /* A placement file may set these after the platform is known. */
    if (getenv("OPENBLAS_CORETYPE"))
        json_object_set_new(recipe, "BLAS kernel", json_of_text(getenv("OPENBLAS_CORETYPE")));
    if (getenv("GLIBC_TUNABLES"))
        json_object_set_new(recipe, "GLIBC_TUNABLES", json_of_text(getenv("GLIBC_TUNABLES")));
    return with_program(memory, each, recipe);
}

/* The first key whose value differs, or NULL. */
static const char *first_difference(json_t *left, json_t *right) {
    const char *key;
    json_t *value;
    json_object_foreach(left, key, value) {
        if (!json_equal(value, json_object_get(right, key)))
            return key;
    }
    json_object_foreach(right, key, value) {
        if (!json_object_get(left, key))
            return key;
    }
    return NULL;
}

static const char *source_change(const job *self, const task *each) {
    for (int i = 0; i < self->plan->edge_count; i++) {
        const planned_edge *link = &self->plan->edges[i];
        if (&self->tasks[link->to_stage] == each && !self->tasks[link->from_stage].reused)
            return text_format(self->memory, "its input from '%s' changes",
                               task_name(&self->tasks[link->from_stage]));
    }
    return "its inputs changed";
}

const char *recipe_change(const job *self, const task *each, json_t *before) {
    if (!before)
        return "it has not run yet";
    const char *part = first_difference(each->recipe, before);
    if (!part)
        return "its result is not in the cache";
    const char *detail =
        first_difference(json_object_get(each->recipe, part), json_object_get(before, part));
    if (same(part, "options") && detail)
        return text_format(self->memory, "the option '%s' changed", detail);
    if (same(part, "files") && detail)
        return text_format(self->memory, "%s changed", detail);
    if (same(part, "sources"))
        return source_change(self, each);
    if (same(part, "platform"))
        return "Sluice or the machine changed";
    return text_format(self->memory, "the %s changed", part);
}
