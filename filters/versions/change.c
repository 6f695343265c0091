#include "filters/versions/change.h"

#include "pipes/cut.h"
#include "pipes/files.h"
#include "pipes/report.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LOCK_FILE ".lock"
#define NEXT_HISTORY ".next.json"
#define PRUNED ".pruned"
#define DRAFT "draft"

/* The lock goes with `memory`, or with the process however that ends. */
static status lock(arena *memory, const char *folder, int how) {
    const char *path = text_format(memory, "%s/" LOCK_FILE, folder);
    int file = descriptor_keep(memory, open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (file < 0)
        return refuse("cannot write in %s: %m", folder);
    return flock(file, how) == 0 ? OK : fail("cannot lock %s: %m", path);
}

static status write_stored(const char *path, json_t *content) {
    FILE *file = fopen(path, "we");
    if (!file)
        return cannot_write(path);
    bool whole = json_dumpf(content, file, JSON_INDENT(2)) == 0 && fputc('\n', file) != EOF;
    if (fclose(file) == 0 && whole)
        return OK;
    status outcome = cannot_write(path);
    unlink(path);
    return outcome;
}

static status history_draft(arena *memory, const char *folder, integer_list served) {
    json_t *numbers = json_array();
    for (int i = 0; i < served.count; i++)
        json_array_append_new(numbers, json_integer(served.values[i]));
    const char *path = text_format(memory, "%s/" NEXT_HISTORY, folder);
    TRY(write_stored(path, json_keep(memory, json_pack("{si so}", "format", VERSIONS_FORMAT,
                                                       "served", numbers))));
    return path_sync(path);
}

static status move_in(const char *folder, const char *from, const char *to) {
    return rename(from, to) == 0 ? path_sync(folder) : cannot_write(to);
}

static status history_commit(arena *memory, const char *folder) {
    return move_in(folder, text_format(memory, "%s/" NEXT_HISTORY, folder),
                   text_format(memory, "%s/" VERSIONS_HISTORY, folder));
}

static int64_t last_of(integer_list numbers) {
    return numbers.count ? numbers.values[numbers.count - 1] : NO_VERSION;
}

status version_begin(arena *memory, const char *hidden, const char **draft) {
    TRY(lock(memory, hidden, LOCK_EX));
    *draft = text_format(memory, "%s/" DRAFT, hidden);
    return folder_make(*draft);
}

static status seal(const char *path) {
    struct stat about;
    if (stat(path, &about) == 0) /* a file system may have no such modes */
        chmod(path, about.st_mode & 0444);
    return path_sync(path);
}

static status seal_model(arena *memory, const new_version *added) {
    const char *path = text_format(memory, "%s/" VERSION_MODEL, added->draft);
    checksum sum;
    TRY(checksum_of_file(path, -1, &sum));
    json_object_set_new(json_object_get(added->record, "model"), "checksum", json_string(sum.text));
    return seal(path);
}

static status seal_record(arena *memory, const new_version *added) {
    const char *path = text_format(memory, "%s/" VERSION_RECORD, added->draft);
    char moment[32];
    strftime(moment, sizeof moment, "%Y-%m-%dT%H:%M:%SZ", gmtime(&(time_t){time(NULL)}));
    json_t *record = json_keep(memory, json_pack("{si sI ss}", "format", VERSIONS_FORMAT, "version",
                                                 (json_int_t)added->number, "published", moment));
    json_object_update(record, added->record);
    TRY(write_stored(path, record));
    TRY(seal(path));
    return path_sync(added->draft);
}

static status make_lasting_folder(arena *memory, const char *folder) {
    if (access(folder, F_OK) == 0)
        return OK;
    const char *parent = path_folder(memory, folder);
    if (!same(parent, folder))
        TRY(make_lasting_folder(memory, parent));
    TRY(folder_make(folder));
    return path_sync(parent);
}

/* All that takes room is written before anything shows, so a full disk changes nothing. */
status versions_add(const char *folder, new_version *added) {
    SCRATCH(scratch);
    integer_list numbers;
    integer_list served;
    TRY(seal_model(scratch, added));
    TRY(make_lasting_folder(scratch, folder));
    TRY(lock(scratch, folder, LOCK_EX));
    TRY(versions_list(scratch, folder, &numbers));
    TRY(versions_served(scratch, folder, &served));
    added->number = last_of(numbers) + 1;
    for (int i = 0; i < served.count; i++) /* one may have been deleted by hand */
        added->number = MAX(added->number, served.values[i] + 1);
    added->promote &= added->replaces == ANY_VERSION || added->replaces == last_of(served);
    TRY(seal_record(scratch, added));
    PUSH(scratch, served.values, served.count) = added->number;
    if (added->promote)
        TRY(history_draft(scratch, folder, served));
    TRY(move_in(folder, added->draft, version_path(scratch, folder, added->number, NULL)));
    if (added->promote)
        TRY_AT(history_commit(scratch, folder),
               "version %" PRId64 " is published, but may not be current", added->number);
    return OK;
}

status versions_promote(const char *folder, int64_t number) {
    SCRATCH(scratch);
    integer_list served;
    json_t *record;
    TRY(lock(scratch, folder, LOCK_EX));
    TRY(versions_served(scratch, folder, &served));
    TRY(version_verify(scratch, folder, number, &record));
    if (last_of(served) == number)
        return OK;
    PUSH(scratch, served.values, served.count) = number;
    TRY(history_draft(scratch, folder, served));
    return history_commit(scratch, folder);
}

status versions_roll_back(const char *folder, int64_t *now_current) {
    SCRATCH(scratch);
    integer_list served;
    TRY(lock(scratch, folder, LOCK_EX));
    TRY(versions_served(scratch, folder, &served));
    int64_t current = last_of(served);
    if (current == NO_VERSION)
        return refuse("%s has no current version", folder);
    for (int total = served.count; --served.count > 0;) {
        json_t *record;
        *now_current = last_of(served);
        bool met = false; /* as the current one, or as one that was passed over */
        for (int later = served.count; later < total; later++)
            met |= served.values[later] == *now_current;
        if (met || access(version_path(scratch, folder, *now_current, NULL), F_OK) != 0)
            continue;
        if (version_verify(scratch, folder, *now_current, &record) == OK) {
            TRY(history_draft(scratch, folder, served));
            return history_commit(scratch, folder);
        }
        report_note("passed over version %" PRId64 ": %s", *now_current, error_message());
    }
    return refuse("no sound version that was current before %" PRId64 " is left, so it stays",
                  current);
}

/* A run locks its hidden folder before it makes the draft there, and until it ends. */
static void remove_abandoned_drafts(const char *folder) {
    DIR *entries = opendir(folder);
    for (const struct dirent *each; entries && (each = readdir(entries));) {
        SCRATCH(scratch);
        const char *hidden = text_format(scratch, "%s/%s", folder, each->d_name);
        if (text_starts_with(each->d_name, HIDDEN_PREFIX) &&
            access(text_format(scratch, "%s/" DRAFT "/.", hidden), F_OK) == 0 &&
            lock(scratch, hidden, LOCK_EX | LOCK_NB) == OK)
            folder_remove(hidden);
    }
    if (entries)
        closedir(entries);
}

/* Marks the last `keep` different versions that were current. kept: [numbers.count] */
static void keep_served(integer_list numbers, integer_list served, int64_t keep, bool *kept) {
    for (int back = served.count - 1; back >= 0 && keep > 0; back--) {
        for (int i = 0; i < numbers.count; i++) {
            if (numbers.values[i] == served.values[back] && !kept[i]) {
                kept[i] = true;
                keep--;
            }
        }
    }
}

status versions_prune(arena *memory, const char *folder, int64_t keep, integer_list *removed) {
    SCRATCH(scratch);
    integer_list numbers;
    integer_list served;
    *removed = (integer_list){0};
    TRY(lock(scratch, folder, LOCK_EX));
    TRY(versions_list(scratch, folder, &numbers));
    TRY(versions_served(scratch, folder, &served));
    bool *kept = NEW(scratch, bool, numbers.count);
    keep_served(numbers, served, keep, kept);
    const char *pruned = text_format(scratch, "%s/" PRUNED, folder);
    folder_remove(pruned);
    for (int i = 0; i < numbers.count - keep; i++) {
        json_t *record;
        if (kept[i])
            continue;
        /* It may be a newer Sluice's, or no version at all, such as a folder named for a year. */
        if (version_record(scratch, folder, numbers.values[i], &record) != OK) {
            report_note("left %" PRId64 " alone: %s", numbers.values[i], error_message());
            continue;
        }
        TRY(move_in(folder, version_path(scratch, folder, numbers.values[i], NULL), pruned));
        folder_remove(pruned);
        PUSH(memory, removed->values, removed->count) = numbers.values[i];
    }
    remove_abandoned_drafts(folder);
    return OK;
}
