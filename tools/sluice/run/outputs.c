/* Each output is written in a hidden folder on its own file system, and renamed on success. */
#include "pipes/events.h"
#include "pipes/files.h"
#include "tools/sluice/report/report.h"
#include "tools/sluice/run/recipe.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_FOLDER_NAME = 60 };

typedef struct staged_output {
    const char *path; /* as the pipeline gives it */
    const char *staged;
} staged_output;

static const char *const own_files[] = {"metrics.json", "report.html", "run.json", NULL};

static bool is_stdout(const char *path) {
    return text_position(NAMES("-", "/dev/stdout", "/dev/fd/1"), path) >= 0;
}

static const char *fresh_name(arena *memory, const char *pipeline) {
    char *name = text_format(memory, "%.*s", LONGEST_FOLDER_NAME, pipeline);
    name = text_from(memory, span_of(json_string_value(json_keep(memory, json_of_text(name)))));
    for (char *at = name; *at; at++)
        if ((unsigned char)*at < 0x80 && !isalnum((unsigned char)*at) && *at != '_')
            *at = '-';
    char moment[32];
    strftime(moment, sizeof moment, "%Y%m%d-%H%M%S", localtime(&(time_t){time(NULL)}));
    return text_format(memory, "runs/%s-%s", name, moment);
}

/* Another run may have started in the same second. */
status run_make_folder(arena *memory, const char *name, const char **folder) {
    const char *first = *folder = fresh_name(memory, name);
    TRY(folder_make("runs"));
    for (int number = 2; mkdir(*folder, 0777) != 0; number++) {
        if (errno != EEXIST)
            return fail("cannot make the folder %s: %m", *folder);
        *folder = text_format(memory, "%s-%d", first, number);
    }
    return OK;
}

const char *run_user_metrics_file(arena *memory, const char *stage_name) {
    return text_format(memory, "%s.users.stream", stage_name);
}

/* Follows links, so that a link to a result stays a link. */
static const char *target_of(const job *self, const char *path) {
    if (is_stdout(path))
        return "-";
    if (path[0] != '/' && !self->with.no_folder)
        path = text_format(self->memory, "%s/%s", self->with.out ? self->with.out : "runs/.fresh",
                           path);
    return path_is_stream(path) ? path : path_resolve(self->memory, path);
}

static bool is_among(const struct stat *file, text_list paths) {
    struct stat other;
    for (int i = 0; i < paths.count; i++)
        if ((same(paths.values[i], "-") ? fstat(STDIN_FILENO, &other)
                                        : stat(paths.values[i], &other)) == 0 &&
            other.st_dev == file->st_dev && other.st_ino == file->st_ino)
            return true;
    return false;
}

static status check_against_inputs(const job *self, const char *target) {
    struct stat output;
    if (stat(target, &output) != 0)
        return OK;
    if (S_ISDIR(output.st_mode))
        return refuse("cannot write %s: it is a folder", target);
    if (is_among(&output, self->plan->files))
        return refuse("%s is an output, and also the pipeline; write elsewhere", target);
    for (const task *each = self->tasks; each < self->tasks + self->plan->stage_count; each++) {
        text_list paths = task_paths(self->memory, each, KIND_INPUT);
        if (task_program(each))
            PUSH(self->memory, paths.values, paths.count) = task_program(each);
        if (is_among(&output, paths))
            return refuse("%s is an output, and also the input of stage '%s'; write elsewhere",
                          target, task_name(each));
    }
    return OK;
}

static bool lies_in(const char *path, const char *folder) {
    return strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
}

static status check_against_outputs(const job *self, const char *path, const char *target) {
    for (int i = 0; i < self->output_count; i++) {
        const char *other = target_of(self, self->outputs[i].path);
        if (same(target, other))
            return refuse("%s would be written twice; choose another name", path);
        if (lies_in(target, other) || lies_in(other, target))
            return refuse("of the outputs %s and %s, one would be the other's folder",
                          self->outputs[i].path, path);
    }
    return OK;
}

status outputs_hide_near(job *self, const char *folder, const char **hidden) {
    while (access(folder, F_OK) != 0 && !same(folder, path_folder(self->memory, folder)))
        folder = path_folder(self->memory, folder);
    return janitor_make_folder(self->janitor, folder, hidden);
}

static status add_output(job *self, const char *path, const char **staged) {
    const char *target = target_of(self, path);
    if (text_position(NAMES("", ".", ".."), basename(path)) >= 0)
        return refuse("cannot write %s: it is a folder", path);
    if (!path_is_stream(target)) {
        TRY(check_against_inputs(self, target));
        TRY(check_against_outputs(self, path, target));
    }
    const char *near = path_is_stream(target) ? self->workshop : path_folder(self->memory, target);
    const char *folder;
    TRY(outputs_hide_near(self, near, &folder));
    *staged = text_format(self->memory, "%s/%s", folder, is_stdout(path) ? "out" : basename(path));
    PUSH(self->memory, self->outputs, self->output_count) = (staged_output){path, *staged};
    return OK;
}

/* The files that `sluice compare` reads, and those that the command adds. */
static status add_further_outputs(job *self) {
    const char *staged;
    for (const task *each = self->tasks; each < self->tasks + self->plan->stage_count; each++)
        if (task_metrics_output(each) >= 0)
            TRY(add_output(self, run_user_metrics_file(self->memory, task_name(each)), &staged));
    for (const extra_file *each = self->with.extras; each && each->name; each++)
        if (text_position(own_files, each->name) < 0)
            TRY(add_output(self, each->name, &staged));
    return OK;
}

status outputs_prepare(job *self) {
    const char *staged;
    for (int i = 0; i < self->plan->stage_count; i++) {
        task *writer = &self->tasks[i];
        for (const option *each = task_filter(writer)->options; each && each->name; each++) {
            json_t *path = json_object_get(writer->options, each->name);
            if (each->kind != KIND_OUTPUT || !path)
                continue;
            TRY_AT(add_output(self, json_string_value(path), &staged), "stage '%s'",
                   task_name(writer));
            PUSH(self->memory, writer->staged.values, writer->staged.count) =
                text_format(self->memory, "%s=%s", each->name, staged);
        }
    }
    if (self->with.no_folder)
        return OK;
    TRY(add_further_outputs(self));
    for (int i = 0; own_files[i]; i++)
        TRY(add_output(self, own_files[i], &staged));
    return OK;
}

bool outputs_use_stdout(const job *self) {
    for (int i = 0; i < self->output_count; i++)
        if (is_stdout(self->outputs[i].path))
            return true;
    return false;
}

static const char *staged_path(const job *self, const char *name) {
    int position = self->output_count - 1;
    while (!same(self->outputs[position].path, name))
        position--;
    return self->outputs[position].staged;
}

static status open_own_file(const job *self, const char *name, pending_file **file) {
    return pending_open(self->memory, staged_path(self, name), file);
}

void run_print_json(json_t *value, FILE *file) {
    json_dumpf(value, file, JSON_INDENT(2) | JSON_REAL_PRECISION(RECORD_DIGITS));
    fputc('\n', file);
}

static status write_json(const job *self, const char *name, json_t *value) {
    pending_file *out;
    TRY(open_own_file(self, name, &out));
    run_print_json(value, out->file);
    return pending_commit(out);
}

static status write_report(const job *self, json_t *record) {
    pending_file *out;
    TRY(open_own_file(self, "report.html", &out));
    report_of_run(record, out->file);
    return pending_commit(out);
}

static status write_further_outputs(const job *self, json_t *record) {
    for (const task *each = self->tasks; each < self->tasks + self->plan->stage_count; each++) {
        int output = task_metrics_output(each);
        const char *name = run_user_metrics_file(self->memory, task_name(each));
        if (output >= 0)
            TRY(file_clone(captured_stream(self, each, output), staged_path(self, name)));
    }
    for (const extra_file *each = self->with.extras; each && each->name; each++) {
        pending_file *out;
        TRY(open_own_file(self, each->name, &out));
        TRY(each->write(each->context, record, out->file));
        TRY(pending_commit(out));
    }
    return OK;
}

/* A private result stays private, and so does one that its stage kept from other accounts. */
static void inherit_mode(const char *staged, mode_t old) {
    struct stat made;
    if (stat(staged, &made) == 0)
        chmod(staged, old & (S_IRWXU | S_IRWXG | (made.st_mode & S_IROTH ? S_IRWXO : 0)));
}

/* The records go first and come back last, so they never describe another run's files. */
static status move_files(const job *self) {
    const char **targets = NEW(self->memory, const char *, self->output_count);
    for (int i = 0; i < self->output_count; i++) {
        targets[i] = target_of(self, self->outputs[i].path);
        TRY(folder_make(path_folder(self->memory, targets[i])));
        if (!path_is_stream(targets[i]) && access(targets[i], F_OK) == 0)
            TRY(path_sync(self->outputs[i].staged)); /* as pending_close does, and why */
    }
    for (int i = 0; i < self->output_count; i++) {
        struct stat old;
        if (path_is_stream(targets[i]) || stat(targets[i], &old) != 0)
            continue;
        inherit_mode(self->outputs[i].staged, old.st_mode);
        if (text_position(own_files, self->outputs[i].path) >= 0)
            unlink(targets[i]);
    }
    for (int i = 0; i < self->output_count; i++)
        if (!path_is_stream(targets[i]) && rename(self->outputs[i].staged, targets[i]) != 0)
            return cannot_write(targets[i]);
    return OK;
}

static json_t *file_names(const job *self) {
    json_t *names = json_array();
    for (int i = 0; i < self->output_count; i++)
        if (!path_is_stream(target_of(self, self->outputs[i].path)))
            json_array_append_new(names, json_of_text(self->outputs[i].path));
    return names;
}

status outputs_publish(job *self, json_t *record) {
    if (!self->with.no_folder) {
        json_object_set_new(record, "files", file_names(self));
        leftovers_record(self, record);
        TRY(write_json(self, "metrics.json", json_object_get(record, "metrics")));
        TRY(write_report(self, record));
        TRY(write_json(self, "run.json", record));
        TRY(write_further_outputs(self, record));
    }
    for (int i = 0; i < self->output_count; i++)
        if (access(self->outputs[i].staged, F_OK) != 0)
            return fail("nothing was written to %s", self->outputs[i].path);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    status outcome = OK;
    if (!self->with.out && !self->with.no_folder)
        outcome = run_make_folder(self->memory, self->plan->name, &self->with.out);
    if (outcome == OK)
        outcome = move_files(self);
    sigprocmask(SIG_SETMASK, &before, NULL);
    TRY(outcome);
    for (int i = 0; i < self->output_count; i++) {
        const char *target = target_of(self, self->outputs[i].path);
        if (path_is_stream(target))
            TRY(file_clone(self->outputs[i].staged, target));
    }
    return OK;
}
