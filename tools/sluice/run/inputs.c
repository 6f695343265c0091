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

static bool is_input_folder(const task *reader, const char *path) {
    for (const option *each = task_filter(reader)->options; each && each->name; each++) {
        const char *given =
            json_string_value(json_object_get(reader->planned->options, each->name));
        if (each->folder && given && same(given, path))
            return true;
    }
    return false;
}

/* That of a folder changes with any of its files. */
static json_t *stamp_of_input(const task *reader, const char *path) {
    if (!is_input_folder(reader, path))
        return stamp_of(path);
    SCRATCH(scratch);
    json_t *stamps = json_object();
    text_list files = folder_files(scratch, path);
    for (int i = 0; i < files.count; i++)
        json_object_set_new_nocheck(stamps, files.values[i],
                                    stamp_of(text_format(scratch, "%s/%s", path, files.values[i])));
    return stamps;
}

/* Of its files' names and contents. Whether an unreadable one matters is for the stage to say. */
static checksum checksum_of_folder(const char *path) {
    SCRATCH(scratch);
    checksum sum = checksum_of(span_of(""));
    text_list files = folder_files(scratch, path);
    for (int i = 0; i < files.count; i++) {
        checksum own;
        status read =
            checksum_of_file(text_format(scratch, "%s/%s", path, files.values[i]), -1, &own);
        sum = checksum_of(span_of(text_format(scratch, "%s %s %s", sum.text,
                                              read == OK ? own.text : "-", files.values[i])));
    }
    return sum;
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
            json_object_set_new_nocheck(self->stamps, path, stamp_of_input(&self->tasks[i], path));
            if (is_input_folder(&self->tasks[i], path))
                sum = checksum_of_folder(path);
            else if (!once_only)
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
                        json_keep(scratch, stamp_of_input(reader, paths.values[i]))))
            return false;
    return true;
}
