/* What earlier runs left in a folder that --out names again. Such a file may be a model that is
 * still wanted, so it stays, but it must not pass for one of this run's results. */
#include "pipes/files.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/run/job.h"

#include <unistd.h>

static const char *path_in_folder(const job *self, json_t *name) {
    const char *path = json_string_value(name);
    if (path[0] != '/')
        path = text_format(self->memory, "%s/%s", self->with.out, path);
    return path_resolve(self->memory, path);
}

static bool is_listed(const job *self, const char *path, json_t *names) {
    for (size_t i = 0; i < json_array_size(names); i++)
        if (same(path, path_in_folder(self, json_array_get(names, i))))
            return true;
    return false;
}

void leftovers_record(const job *self, json_t *record) {
    if (!self->with.out)
        return;
    const char *old_path = text_format(self->memory, "%s/run.json", self->with.out);
    if (path_is_stream(old_path))
        return;
    json_t *old = json_keep(self->memory, json_load_file(old_path, 0, NULL));
    json_t *names = json_keep(self->memory, json_array());
    json_array_extend(names, json_object_get(old, "files"));
    json_array_extend(names, json_object_get(old, "earlier_files"));
    json_t *left = json_keep(self->memory, json_array());
    for (size_t i = 0; i < json_array_size(names); i++) {
        json_t *name = json_array_get(names, i);
        if (!json_is_string(name))
            continue;
        const char *path = path_in_folder(self, name);
        if (access(path, F_OK) == 0 && !is_listed(self, path, json_object_get(record, "files")))
            json_array_append(left, name);
    }
    if (json_array_size(left))
        json_object_set(record, "earlier_files", left);
}

void leftovers_mention(const job *self, json_t *record) {
    json_t *left = json_object_get(record, "earlier_files");
    for (size_t i = 0; i < json_array_size(left); i++)
        fprintf(stderr, "note: %s is from an earlier run, not from this one\n",
                text_printable(self->memory, path_in_folder(self, json_array_get(left, i))));
}
