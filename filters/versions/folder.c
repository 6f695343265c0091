#include "filters/versions/folder.h"

#include "pipes/files.h"
#include "pipes/inlet.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

const char *version_path(arena *memory, const char *folder, int64_t number, const char *name) {
    return text_format(memory, "%s/%" PRId64 "%s%s", folder, number, name ? "/" : "",
                       name ? name : "");
}

static status read_stored(arena *memory, const char *path, json_t **content) {
    if (access(path, R_OK) != 0)
        return refuse("cannot read %s: %m", path);
    json_error_t fault;
    *content = json_keep(memory, json_load_file(path, JSON_REJECT_DUPLICATES, &fault));
    if (!*content)
        return refuse("%s is damaged: %s", path, fault.text);
    int64_t format = json_integer_value(json_object_get(*content, "format"));
    if (format > VERSIONS_FORMAT)
        return refuse("%s has format %" PRId64 ", and this Sluice reads up to %d; use a newer one",
                      path, format, VERSIONS_FORMAT);
    return format < 1 ? refuse("%s is damaged: it states no format", path) : OK;
}

status versions_served(arena *memory, const char *folder, integer_list *served) {
    *served = (integer_list){0};
    const char *path = text_format(memory, "%s/" VERSIONS_HISTORY, folder);
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return OK;
    json_t *history;
    TRY(read_stored(memory, path, &history));
    json_t *numbers = json_object_get(history, "served");
    if (!json_array_size(numbers))
        return refuse("%s is damaged: it lists no version", path);
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        int64_t number = json_integer_value(json_array_get(numbers, i));
        if (number < 1)
            return refuse("%s is damaged: it lists something other than versions", path);
        PUSH(memory, served->values, served->count) = number;
    }
    return OK;
}

status versions_current(const char *folder, int64_t *number) {
    SCRATCH(scratch);
    integer_list served;
    TRY(versions_served(scratch, folder, &served));
    *number = served.count ? served.values[served.count - 1] : NO_VERSION;
    return OK;
}

static int compare_numbers(const void *left, const void *right) {
    int64_t one = *(const int64_t *)left;
    int64_t other = *(const int64_t *)right;
    return (one > other) - (one < other);
}

status versions_list(arena *memory, const char *folder, integer_list *numbers) {
    enum { MOST_DIGITS = 15 };
    *numbers = (integer_list){0};
    DIR *entries = opendir(folder);
    if (!entries)
        return refuse("cannot read the folder %s: %m", folder);
    for (const struct dirent *each; (each = readdir(entries));) {
        size_t digits = strspn(each->d_name, "0123456789");
        if (!each->d_name[digits] && digits <= MOST_DIGITS && each->d_name[0] != '0')
            PUSH(memory, numbers->values, numbers->count) = strtoll(each->d_name, NULL, 10);
    }
    closedir(entries);
    if (numbers->count)
        qsort(numbers->values, (size_t)numbers->count, sizeof(int64_t), compare_numbers);
    return OK;
}

status version_record(arena *memory, const char *folder, int64_t number, json_t **record) {
    if (access(version_path(memory, folder, number, NULL), F_OK) != 0 && errno == ENOENT)
        return refuse("%s has no version %" PRId64, folder, number);
    const char *path = version_path(memory, folder, number, VERSION_RECORD);
    TRY(read_stored(memory, path, record));
    json_int_t stated;
    const char *text;
    if (json_unpack(*record, "{sI ss s{} s{} s{} s{ss ss}}", "version", &stated, "published", &text,
                    "metrics", "pipeline", "data", "model", "kind", &text, "checksum", &text) != 0)
        return refuse("%s is damaged: it lacks one of its parts", path);
    if (stated != number)
        return refuse("%s is out of place: it describes version %" PRId64, path, (int64_t)stated);
    return OK;
}

status version_verify(arena *memory, const char *folder, int64_t number, json_t **record) {
    TRY(version_record(memory, folder, number, record));
    const char *path = version_path(memory, folder, number, VERSION_MODEL);
    json_t *stated = json_object_get(json_object_get(*record, "model"), "checksum");
    checksum found;
    TRY(checksum_of_file(path, -1, &found));
    if (!same(found.text, json_string_value(stated)))
        return refuse("%s is damaged: it is not the file that was published", path);
    return OK;
}

status version_open(arena *memory, const char *folder, int64_t number, model_version *opened) {
    *opened = (model_version){number, version_path(memory, folder, number, VERSION_MODEL)};
    TRY(version_verify(memory, folder, number, &opened->record));
    return inlet_load_parts(memory, "model", opened->path, &opened->tree);
}
