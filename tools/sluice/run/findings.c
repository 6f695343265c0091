#include "tools/sluice/run/findings.h"

#include "filters/external/external.h"
#include "pipes/events.h"
#include "tools/sluice/run/job.h"

#include <sys/stat.h>
#include <unistd.h>

static status find_marker(json_t *marker) {
    const char *what = "";
    const char *path = "";
    const char *folder = "";
    json_unpack(marker, "{ssssss}", "what", &what, "path", &path, "folder", &folder);
    if (access(path, F_OK) != 0)
        return refuse("%s, %s, is not shared with the runner's host: what the runner has just put "
                      "there is missing here",
                      what, folder);
    return access(path, W_OK) == 0 ? OK : refuse("cannot write in %s, %s: %m", what, folder);
}

static status find_input(arena *memory, json_t *input, json_t *checksums) {
    const char *path = "";
    int is_folder = false;
    json_unpack(input, "{sss?b}", "path", &path, "folder", &is_folder);
    json_t *expected = json_object_get(input, "checksum");
    if (!same(path, "-") && access(path, R_OK) != 0)
        return refuse("cannot read %s: %m%s", path,
                      expected ? "; it must be at that path on this host too" : "");
    json_t *stamp = json_keep(memory, input_stamp(path, is_folder));
    if (json_equal(stamp, json_object_get(input, "stamp")))
        return OK;
    json_object_set(input, "stamp", stamp);
    json_t *sum;
    TRY(input_checksum(path, is_folder, &sum));
    json_object_set_new(checksums, path, sum);
    if (expected && !json_equal(sum, expected))
        return refuse("%s is not shared with the runner's host: its contents differ here", path);
    return OK;
}

status findings_gather(arena *memory, json_t *demands, json_t *findings) {
    const char *folder = json_string_value(json_object_get(demands, "folder"));
    if (folder && chdir(folder) != 0)
        return refuse("the current folder, %s, is not shared with the runner's host: %m", folder);
    if (folder)
        umask((mode_t)json_integer_value(json_object_get(demands, "umask")));
    environment_set(json_object_get(demands, "environment"));
    size_t position;
    json_t *each;
    json_array_foreach(json_object_get(demands, "markers"), position, each) {
        TRY(find_marker(each));
    }
    json_t *checksums = json_object();
    json_object_set_new(findings, "checksums", checksums);
    json_array_foreach(json_object_get(demands, "inputs"), position, each) {
        TRY(find_input(memory, each, checksums));
    }
    const char *program = json_string_value(json_object_get(demands, "program"));
    const char *identity = "";
    if (program)
        TRY(external_identify(memory, program, &identity));
    json_object_set_new(findings, "identity", json_string(identity));
    return OK;
}

bool findings_still_hold(json_t *demands) {
    SCRATCH(scratch);
    size_t position;
    json_t *each;
    json_array_foreach(json_object_get(demands, "inputs"), position, each) {
        json_t *stamp = input_stamp(json_string_value(json_object_get(each, "path")),
                                    json_is_true(json_object_get(each, "folder")));
        if (!json_equal(json_keep(scratch, stamp), json_object_get(each, "stamp")))
            return false;
    }
    return true;
}
