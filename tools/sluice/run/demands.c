/* What a joining member must find on its host. findings.h has its search for that. */
#include "pipes/events.h"
#include "pipes/files.h"
#include "tools/sluice/run/recipe.h"

#include <sys/stat.h>
#include <unistd.h>

static status check_place(const job *self, const task *each) {
    if (each->place->start != START_BY_HAND)
        return OK;
    bool leaves_files = task_is_writer(self, each);
    for (int i = 0; i < MOST_PORTS; i++)
        leaves_files |= each->captured[i];
    if (leaves_files)
        return refuse("it leaves files among the run's results, so it cannot be started by hand");
    return OK;
}

status demands_check_places(const job *self) {
    for (const task *each = self->tasks; each < self->tasks + self->plan->stage_count; each++)
        TRY_AT(check_place(self, each), "stage '%s'", task_name(each));
    return OK;
}

status demands_prepare(job *self) {
    TRY(demands_check_places(self));
    /* Nothing is written in a current folder that is read-only, so to enter it is enough. */
    if (job_has(self, START_BY_ENGINE) && access(".", W_OK) == 0)
        TRY(janitor_make_folder(self->janitor, ".", &self->marker));
    return OK;
}

static void add_marker(const job *self, json_t *markers, const char *what, const char *path) {
    if (!path)
        return;
    path = path_resolve(self->memory, path);
    const char *folder = path;
    while (strstr(folder, "/" HIDDEN_PREFIX))
        folder = path_folder(self->memory, folder);
    json_array_append_new(markers, json_pack("{sssoso}", "what", what, "path", json_of_text(path),
                                             "folder", json_of_text(folder)));
}

static json_t *markers_for(const job *self, const task *each) {
    json_t *markers = json_array();
    add_marker(self, markers, "the current folder", self->marker);
    add_marker(self, markers, "the folder for results", self->workshop);
    add_marker(self, markers, "the cache (SLUICE_CACHE)", self->incoming);
    for (int i = 0; i < each->staged.count; i++)
        add_marker(self, markers, "the folder of its output",
                   path_folder(self->memory, strchr(each->staged.values[i], '=') + 1));
    return markers;
}

static json_t *inputs_for(const job *self, const task *each) {
    json_t *inputs = json_array();
    text_list paths = task_paths(self->memory, each, KIND_INPUT);
    for (int i = 0; i < paths.count; i++) {
        const char *path = paths.values[i];
        json_t *input = json_pack("{sssb}", "path", path, "folder", task_reads_folder(each, path));
        if (each->place->start == START_BY_ENGINE) {
            json_object_set(input, "stamp", json_object_get(self->stamps, path));
            json_object_set(input, "checksum", json_object_get(self->inputs, path));
        }
        json_array_append_new(inputs, input);
    }
    checksum sum;
    if (task_program(each) && checksum_of_file(task_program(each), -1, &sum) == OK)
        json_array_append_new(
            inputs, json_pack("{ssss}", "path", task_program(each), "checksum", sum.text));
    return inputs;
}

json_t *demands_of(const job *self, const task *each) {
    json_t *demands = json_pack("{so so ss*}", "inputs", inputs_for(self, each), "environment",
                                orders_environment(each), "program", task_program(each));
    if (each->place->start == START_BY_ENGINE) {
        json_object_set_new(demands, "folder", json_of_text(path_resolve(self->memory, ".")));
        mode_t mask = umask(0);
        umask(mask);
        json_object_set_new(demands, "umask", json_integer(mask));
        json_object_set_new(demands, "markers", markers_for(self, each));
    }
    return demands;
}

status demands_take_findings(job *self, member *own, json_t *findings) {
    task *whole = own->task;
    const char *identity = json_string_value(json_object_get(findings, "identity"));
    own->identity = text_from(self->memory, span_of(identity ? identity : ""));
    text_list paths = task_paths(self->memory, whole, KIND_INPUT);
    for (int i = 0; whole->place->start == START_BY_HAND && i < paths.count; i++) {
        json_t *sum = json_object_get(json_object_get(findings, "checksums"), paths.values[i]);
        if (!json_is_string(sum) && !json_is_null(sum))
            return fail("it gave no checksum of %s", paths.values[i]);
        json_object_set(self->inputs, inputs_name(self, whole, paths.values[i]), sum);
    }
    return OK;
}
