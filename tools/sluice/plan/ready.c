#include "tools/sluice/plan/ready.h"

#include "pipes/files.h"
#include "pipes/shipped.h"

#include <errno.h>
#include <sys/stat.h>

static bool is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

const char *ready_folder(arena *memory) {
    return shipped_path(memory, "pipelines");
}

static char *without_ending(arena *memory, const char *file) {
    const char *dot = strrchr(file, '.');
    return dot && same(dot, ".yaml") ? text_from(memory, (span){file, (size_t)(dot - file)}) : NULL;
}

text_list ready_names(arena *memory) {
    const char *folder = ready_folder(memory);
    text_list files = folder ? folder_files(memory, folder) : (text_list){0};
    text_list names = {0, NEW(memory, const char *, files.count + 1)};
    for (int i = 0; i < files.count; i++) {
        names.values[names.count] = without_ending(memory, files.values[i]);
        names.count += names.values[names.count] != NULL;
    }
    return names;
}

status ready_find(arena *memory, const char *name, const char **path) {
    text_list names = ready_names(memory);
    if (!names.count)
        return refuse("no ready pipelines are installed with this binary");
    if (text_position(names.values, name) < 0)
        return refuse_unknown("ready pipeline", name, names.values);
    *path = text_format(memory, "%s/%s.yaml", ready_folder(memory), name);
    return OK;
}

status ready_stand_in(arena *memory, const char *written, const char **path) {
    struct stat about;
    bool absent = lstat(*path, &about) != 0 && errno == ENOENT;
    if (same(written, "-") || !(absent || is_folder(*path)))
        return OK;
    if (!strpbrk(written, "./")) {
        if (ready_find(memory, written, path) == OK || !absent)
            return OK;
        const char *file = text_format(memory, "%s.yaml", *path);
        if (lstat(file, &about) == 0)
            return refuse("cannot read %s: %s; did you mean %s.yaml?", *path, strerror(ENOENT),
                          written);
        return refuse("cannot read %s: %s; %s", *path, strerror(ENOENT), error_message());
    }
    const char *name = without_ending(memory, basename(written));
    if (absent && name && text_position(ready_names(memory).values, name) >= 0)
        return refuse("cannot read %s: %s; for the ready pipeline, write just %s", *path,
                      strerror(ENOENT), name);
    return OK;
}
