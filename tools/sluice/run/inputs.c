/* The files that a run reads, and their checksums. */
#include "pipes/files.h"
#include "tools/sluice/run/job.h"

#include <sys/stat.h>

static json_t *stamp_of(const char *path) {
    struct stat about = {0};
    stat(path, &about);
    return json_pack("[IIII]", (json_int_t)about.st_ino, (json_int_t)about.st_size,
                     (json_int_t)about.st_ctim.tv_sec, (json_int_t)about.st_ctim.tv_nsec);
}

bool task_reads_folder(const task *reader, const char *path) {
    for (const option *each = task_filter(reader)->options; each && each->name; each++) {
        const char *given =
            json_string_value(json_object_get(reader->planned->options, each->name));
        if (each->folder && given && same(given, path))
            return true;
    }
    return false;
}

/* That of a folder changes with any of its files. */
json_t *input_stamp(const char *path, bool is_folder) {
    if (!is_folder)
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

status input_checksum(const char *path, bool is_folder, json_t **result) {
    checksum sum;
    *result = json_null();
    if (is_folder)
        sum = checksum_of_folder(path);
    else if (path_is_stream(path))
        return OK;
    else
        TRY(checksum_of_file(path, -1, &sum));
    *result = json_string(sum.text);
    return OK;
}

const char *inputs_name(const job *self, const task *reader, const char *path) {
    if (task_shares_files(reader) || !reader->members->host)
        return path;
    return text_format(self->memory, "%s:%s", reader->members->host, path);
}

/* The files that a stage reads and the runner can see. */
static text_list paths_here(arena *memory, const task *reader) {
    return task_shares_files(reader) ? task_paths(memory, reader, KIND_INPUT) : (text_list){0};
}

status inputs_take_checksums(job *self) {
    for (const task *each = self->tasks; each < self->tasks + self->plan->stage_count; each++) {
        text_list paths = paths_here(self->memory, each);
        for (int i = 0; i < paths.count; i++) {
            const char *path = paths.values[i];
            if (json_object_get(self->inputs, path))
                continue;
            bool is_folder = task_reads_folder(each, path);
            json_t *sum;
            json_object_set_new_nocheck(self->stamps, path, input_stamp(path, is_folder));
            TRY(input_checksum(path, is_folder, &sum));
            json_object_set_new_nocheck(self->inputs, path, sum);
        }
    }
    return OK;
}

bool inputs_unchanged(const job *self, const task *reader) {
    SCRATCH(scratch);
    text_list paths = paths_here(scratch, reader);
    for (int i = 0; i < paths.count; i++) {
        json_t *stamp = input_stamp(paths.values[i], task_reads_folder(reader, paths.values[i]));
        if (!json_equal(json_object_get(self->stamps, paths.values[i]), json_keep(scratch, stamp)))
            return false;
    }
    return !reader->inputs_changed;
}
