/* The files that a run reads, and their checksums. */
#include "pipes/files.h"
#include "tools/sluice/run/job.h"

#include <sys/stat.h>

/* Any write or replacement changes this. */
static json_t *stamp_of(const char *path) {
    struct stat about = {0};
    stat(path, &about);
    return json_pack("[IIII]", (json_int_t)about.st_ino, (json_int_t)about.st_size,
                     (json_int_t)about.st_ctim.tv_sec, (json_int_t)about.st_ctim.tv_nsec);
}

status inputs_take_checksums(job *self) {
    for (int i = 0; i < self->plan->stage_count; i++) {
        text_list paths = task_paths(self->memory, &self->tasks[i], KIND_INPUT);
        for (int j = 0; j < paths.count; j++) {
            const char *path = paths.values[j];
            if (json_object_get(self->inputs, path))
                continue;
            checksum sum;
            bool once_only = path_is_stream(path);
            json_object_set_new_nocheck(self->stamps, path, stamp_of(path));
            if (!once_only)
                TRY(checksum_of_file(path, -1, &sum));
            json_object_set_new_nocheck(self->inputs, path,
                                        once_only ? json_null() : json_string(sum.text));
        }
    }
    return OK;
}

bool inputs_unchanged(const job *self, const task *reader) {
    SCRATCH(scratch);
    text_list paths = task_paths(scratch, reader, KIND_INPUT);
    for (int i = 0; i < paths.count; i++)
        if (!json_equal(json_object_get(self->stamps, paths.values[i]),
                        json_keep(scratch, stamp_of(paths.values[i]))))
            return false;
    return true;
}
