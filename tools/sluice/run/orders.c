/* What each member is told: the same, whether it is the runner's child or has joined. */
#include "filters/external/external.h"
#include "pipes/checkpoint.h"
#include "pipes/cut.h"
#include "tools/sluice/run/job.h"

#include <inttypes.h>
#include <unistd.h>

static void add_flag(json_t *words, const char *flag, const char *value) {
    json_array_append_new(words, json_string(flag));
    json_array_append_new(words, json_string_nocheck(value));
}

const char *captured_stream(const job *self, const task *source, int output) {
    if (source->reused)
        return reuse_stream(self, source, output);
    return text_format(self->memory, "%s/stream-%d.%d", self->workshop, (int)(source - self->tasks),
                       output);
}

static void add_saved_streams(const job *self, const task *own, json_t *words) {
    arena *memory = self->memory;
    const port *outputs = task_filter(own)->outputs;
    for (int i = 0; i < port_count(outputs); i++) {
        const char *name = outputs[i].name;
        if (own->batch && task_uses(own, i))
            add_flag(words, "--output",
                     text_format(memory, "%s=spare:%s", name, reuse_stream(self, own, i)));
        if (own->captured[i])
            add_flag(words, "--output",
                     text_format(memory, "%s=file:%s", name, captured_stream(self, own, i)));
    }
    if (own->batch)
        add_flag(words, "--names",
                 text_format(memory, "spare:%s", reuse_stream(self, own, NAMES_OUTPUT)));
    if (!self->with.no_folder)
        add_flag(words, "--names",
                 text_format(memory, "spare:%s", captured_stream(self, own, NAMES_OUTPUT)));
}

/* A member other than the lead only learns which ports are in use. */
static void add_port(const job *self, const member *own, json_t *words, const char *flag,
                     const port *which, const char *address) {
    add_flag(words, flag,
             text_format(self->memory, "%s=%s", which->name, own->number ? "lead" : address));
}

static void add_edges(const job *self, const member *own, json_t *words) {
    const filter *runs = task_filter(own->task);
    for (int i = 0; i < self->plan->edge_count; i++) {
        const planned_edge *link = &self->plan->edges[i];
        const task *source = &self->tasks[link->from_stage];
        const task *target = &self->tasks[link->to_stage];
        if (target == own->task)
            add_port(self, own, words, "--input", &runs->inputs[link->to_port],
                     self->wires[i].address);
        if (target == own->task && runs->inputs[link->to_port].several)
            add_flag(words, "--sender",
                     text_format(self->memory, "%s=%s", runs->inputs[link->to_port].name,
                                 task_name(source)));
        if (source == own->task && !target->reused)
            add_port(self, own, words, "--output", &runs->outputs[link->from_port],
                     self->wires[i].address);
    }
}

static void add_group(const job *self, const member *own, json_t *words) {
    if (own->task->place->members == 1)
        return;
    add_flag(words, "--member", text_format(self->memory, "%d", own->number));
    add_flag(words, "--members", text_format(self->memory, "%d", own->task->place->members));
    if (own->task->place->ranked)
        json_array_append_new(words, json_string("--ranked"));
    for (int i = self->plan->edge_count; i < self->wire_count; i++)
        if (self->wires[i].from == own || self->wires[i].to == own)
            add_flag(words, self->wires[i].to == own ? "--from-member" : "--to-member",
                     self->wires[i].address);
}

/* A failed run makes no fresh folder, so there the file lies beside where that would be. */
static const char *rescue_path(const job *self, const task *own) {
    if (self->with.no_folder)
        return own->batch ? text_format(self->memory, "%s/%s.diverged" CHECKPOINT_SUFFIX,
                                        self->cache, own->key)
                          : NULL;
    if (self->with.out)
        return text_format(self->memory, "%s/%s" CHECKPOINT_SUFFIX, self->with.out, task_name(own));
    return text_format(self->memory, "runs/%s" CHECKPOINT_SUFFIX, task_name(own));
}

static void add_checkpoints(const job *self, const member *own, json_t *words) {
    arena *memory = self->memory;
    if (own->task->batch) {
        add_flag(words, "--checkpoints", text_format(memory, "%s/%s", self->cache, own->task->key));
        add_flag(words, "--draft",
                 text_format(memory, "%s/%s.%d.draft", self->incoming, task_name(own->task),
                             own->number));
    }
    if (rescue_path(self, own->task))
        add_flag(words, "--rescue", rescue_path(self, own->task));
}

static json_t *words_of(const job *self, const member *own) {
    const task *whole = own->task;
    json_t *words = json_pack("[o]", json_string_nocheck(task_filter(whole)->name));
    for (int i = 0; i < whole->staged.count; i++)
        add_flag(words, "--set", whole->staged.values[i]);
    add_flag(words, "--seed", text_format(self->memory, "%" PRId64, self->with.seed));
    if (external_model_program(&whole->planned->outline))
        add_flag(words, "--program", external_model_program(&whole->planned->outline));
    if (own->number == 0 && task_shares_files(whole))
        add_saved_streams(self, whole, words);
    for (int i = 0; own->number > 0 && i < port_count(task_filter(whole)->outputs); i++)
        if (whole->captured[i] || (whole->batch && task_uses(whole, i)))
            add_port(self, own, words, "--output", &task_filter(whole)->outputs[i], NULL);
    add_edges(self, own, words);
    add_group(self, own, words);
    if (task_shares_files(whole))
        add_checkpoints(self, own, words);
    return words;
}

json_t *orders_environment(const task *own) {
    json_t *pairs = json_array();
    for (char **pair = environ; own->place->start == START_BY_ENGINE && *pair; pair++)
        if (text_starts_with(*pair, "SLUICE_")) /* ssh would not pass them on */
            json_array_append_new(pairs, json_string(*pair));
    for (int i = 0; i < own->place->environment.count; i++)
        json_array_append_new(pairs, json_string_nocheck(own->place->environment.values[i]));
    return pairs;
}

json_t *orders_of(const job *self, const member *own) {
    return json_keep(self->memory,
                     json_pack("{so sI so s{sO so*}}", "words", words_of(self, own), "threads",
                               (json_int_t)own->task->threads, "environment",
                               orders_environment(own->task), "secrets", "options",
                               own->task->options, "keys", wires_keyring(self, own)));
}
