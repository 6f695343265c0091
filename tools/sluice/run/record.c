/* Gathers what the stages report into the record of a run. */
#include "filters/external/uses.h"
#include "pipes/events.h"
#include "tools/sluice/run/job.h"
#include "tools/sluice/version.h"

#include <math.h>
#include <time.h>

static json_t *branch(json_t *parent, const char *key, json_t *(*make)(void)) {
    if (!json_object_get(parent, key))
        json_object_set_new(parent, key, make());
    return json_object_get(parent, key);
}

static bool has_note(json_t *notes, json_t *text) {
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_equal(json_array_get(notes, i), text))
            return true;
    return false;
}

/* Whether two notes are the same but for their figures. */
static bool say_alike(const char *one, const char *other) {
    static const char figure_marks[] = "0123456789,.";
    for (;; one++, other++) {
        one += strspn(one, figure_marks);
        other += strspn(other, figure_marks);
        if (*one != *other || !*one)
            return *one == *other;
    }
}

static bool said_in_another_round(json_t *rounds, const char *own, const char *text) {
    const char *key;
    json_t *round;
    json_object_foreach(rounds, key, round) {
        json_t *notes = json_object_get(round, "notes");
        for (size_t i = 0; i < json_array_size(notes) && !same(key, own); i++)
            if (say_alike(json_string_value(json_array_get(notes, i)), text))
                return true;
    }
    return false;
}

/* A round keeps all its new notes, and the stage the first of each sort. */
static bool add_note(json_t *record, const char *key, json_t *text) {
    json_t *notes = branch(record, "notes", json_array);
    if (!json_is_string(text) || has_note(notes, text))
        return false;
    if (*key) {
        json_t *rounds = branch(record, "rounds", json_object);
        json_array_append(branch(branch(rounds, key, json_object), "notes", json_array), text);
        if (said_in_another_round(rounds, key, json_string_value(text)))
            return false;
    }
    return json_array_append(notes, text) == 0;
}

bool record_event(task *self, const char *kind, json_t *event) {
    const char *key = "";
    const char *name = "";
    json_unpack(event, "{s?ss?ss?s}", "round", &key, "name", &name, "curve", &name);
    json_t *value = json_object_get(event, same(kind, "fact") ? "text" : "value");
    if (same(kind, "note"))
        return add_note(self->record, key, json_object_get(event, "text"));
    if (same(kind, "done") || same(kind, "uses")) {
        json_object_update_recursive(self->record, event);
        json_object_del(self->record, "event");
        json_object_del(self->record, "round");
        return true;
    }
    json_t *round = branch(branch(self->record, "rounds", json_object), key, json_object);
    if (same(kind, "metric") || same(kind, "fact"))
        json_object_set(branch(round, same(kind, "fact") ? "facts" : "metrics", json_object), name,
                        value);
    if (same(kind, "point"))
        json_array_append_new(branch(branch(round, "curves", json_object), name, json_array),
                              json_pack("[OO]", json_object_get(event, "step"), value));
    if (same(kind, "rows"))
        json_array_append_new(branch(round, "rows", json_array),
                              json_pack("{sOsOsO}", "verb", json_object_get(event, "verb"), "count",
                                        json_object_get(event, "count"), "why",
                                        json_object_get(event, "why")));
    return true;
}

void record_costs(task *self) {
    double cpu_seconds = 0;
    json_int_t bytes = 0;
    json_t *members = json_array();
    for (const member *each = self->members; each < self->members + self->place->members; each++) {
        cpu_seconds += each->cpu_seconds;
        bytes += each->memory;
        json_array_append_new(members,
                              json_pack("{ss*sfsI}", "host", member_host(each), "cpu_seconds",
                                        each->cpu_seconds, "memory", each->memory));
    }
    json_object_set_new(self->record, "cpu_seconds", json_real(cpu_seconds));
    json_object_set_new(self->record, "memory", json_integer(bytes));
    if (self->threads != self->members->job->with.threads)
        json_object_set_new(self->record, "threads", json_integer(self->threads));
    if (self->place->members > 1 || member_host(self->members))
        json_object_set(self->record, "members", members);
    json_decref(members);
}

/* Each metric's mean over the rounds that have it. */
static json_t *mean_metrics(json_t *rounds) {
    json_t *means = json_object();
    const char *key;
    const char *name;
    json_t *round;
    json_t *value;
    json_object_foreach(rounds, key, round) {
        json_object_foreach(json_object_get(round, "metrics"), name, value) {
            json_array_append(branch(means, name, json_array), value);
        }
    }
    json_object_foreach(means, name, value) {
        double sum = 0;
        for (size_t i = 0; i < json_array_size(value); i++)
            sum += json_number_value(json_array_get(value, i));
        json_object_set_new(means, name, json_real(sum / (double)json_array_size(value)));
    }
    return means;
}

json_t *record_of_run(const job *self) {
    json_t *stages = json_object();
    json_t *metrics = json_object();
    for (int i = 0; i < self->plan->stage_count; i++) {
        const task *each = &self->tasks[i];
        json_t *entry =
            json_pack("{sssb}", "filter", task_filter(each)->name, "cached", each->reused);
        json_object_update(entry, each->record);
        json_t *uses = json_object_get(each->record, "uses");
        json_object_del(entry, "uses"); /* it goes last, whenever a replica's report came */
        if (uses) /* the rest are thousands of paths, which only the cache needs */
            json_object_set_new(entry, "uses", uses_files(uses));
        json_object_set_new(stages, task_name(each), entry);
        json_t *means = json_keep(self->memory, mean_metrics(json_object_get(entry, "rounds")));
        if (json_object_size(means))
            json_object_set(metrics, task_name(each), means);
    }
    char moment[32];
    strftime(moment, sizeof moment, "%Y-%m-%dT%H:%M:%SZ", gmtime(&(time_t){time(NULL)}));
    return json_pack("{so ss ss sI sI sf sO sO so so}", "name", json_of_text(self->plan->name),
                     "version", SLUICE_VERSION, "finished", moment, "seed",
                     (json_int_t)self->with.seed, "threads", (json_int_t)self->with.threads,
                     "seconds", clock_seconds() - self->started, "pipeline",
                     plan_to_json(self->memory, self->plan), "inputs", self->inputs, "stages",
                     stages, "metrics", metrics);
}

const char *record_fact(json_t *record, const char *stage_name, const char *name) {
    const char *text = NULL;
    json_unpack(record, "{s{s{s{s{s{ss}}}}}}", "stages", stage_name, "rounds", "", "facts", name,
                &text);
    return text;
}

double record_number(json_t *record, const char *stage_name, const char *name) {
    const char *text = record_fact(record, stage_name, name);
    double value;
    return text && text_to_real(span_of(text), &value) ? value : NAN;
}
