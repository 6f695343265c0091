#include "tools/sluice/run/store.h"

#include "pipes/checkpoint.h"
#include "pipes/cut.h"
#include "pipes/files.h"
#include "tools/sluice/size.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEY_LENGTH = sizeof(checksum) - 1 };

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

status store_folder(arena *memory, const char **folder) {
    if (variable("SLUICE_CACHE"))
        *folder = variable("SLUICE_CACHE");
    else if (variable("XDG_CACHE_HOME"))
        *folder = text_format(memory, "%s/sluice", variable("XDG_CACHE_HOME"));
    else if (variable("HOME"))
        *folder = text_format(memory, "%s/.cache/sluice", variable("HOME"));
    else
        return refuse("neither SLUICE_CACHE nor HOME is set");
    /* A folder of its own, so that clearing it can never touch the user's files. */
    *folder = text_format(memory, "%s/stages", *folder);
    return OK;
}

status store_limit(int64_t *bytes) {
    const char *text = variable("SLUICE_CACHE_LIMIT") ? variable("SLUICE_CACHE_LIMIT") : "5GB";
    if (size_read(text, bytes))
        return OK;
    return refuse("SLUICE_CACHE_LIMIT is '%.80s'; write a size such as 500MB or 20GB", text);
}

/* On a file, since NFS does not show other hosts a folder's lock. There, to lock a file alone takes
 * the right to write it. */
static bool lock(arena *memory, const char *folder, int how) {
    int mode = (how & LOCK_EX ? O_RDWR : O_RDONLY) | O_CREAT | O_CLOEXEC;
    int file = open(text_format(memory, "%s/.lock", folder), mode, 0666);
    return flock(descriptor_keep(memory, file), how) == 0;
}

status store_open(arena *memory, const char **folder) {
    TRY(store_folder(memory, folder));
    TRY(folder_make(path_folder(memory, *folder)));
    mkdir(*folder, 0700); /* it holds copies of the user's data */
    return lock(memory, *folder, LOCK_SH) ? OK : refuse("cannot use the folder %s", *folder);
}

const char *store_key(arena *memory, json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT);
    if (!text)
        return NULL;
    arena_defer(memory, free, text);
    return text_from(memory, span_of(checksum_of(span_of(text)).text));
}

const char *store_entry_path(arena *memory, const char *folder, const char *key) {
    return text_format(memory, "%s/%s.json", folder, key);
}

json_t *store_load(arena *memory, const char *path) {
    const char *stated;
    json_t *value;
    if (json_unpack(json_keep(memory, json_load_file(path, 0, NULL)), "[so]", &stated, &value) != 0)
        return NULL;
    const char *found = store_key(memory, value);
    return found && same(stated, found) ? value : NULL;
}

void store_save(const char *draft_folder, const char *path, json_t *value) {
    SCRATCH(scratch);
    const char *draft = text_format(scratch, "%s/draft", draft_folder);
    json_t *pair = json_keep(scratch, json_pack("[sO]", store_key(scratch, value), value));
    if (json_dump_file(pair, draft, JSON_COMPACT) == 0)
        rename(draft, path);
}

static int compare_times(struct timespec left, struct timespec right) {
    if (left.tv_sec != right.tv_sec)
        return left.tv_sec < right.tv_sec ? -1 : 1;
    return (left.tv_nsec > right.tv_nsec) - (left.tv_nsec < right.tv_nsec);
}

static int newest_first(const void *left, const void *right) {
    return compare_times(((const store_entry *)right)->used, ((const store_entry *)left)->used);
}

static int has_key(const struct dirent *file) {
    return strspn(file->d_name, "0123456789abcdef") == KEY_LENGTH;
}

static int is_checkpoint(const struct dirent *file) {
    const char *suffix = strrchr(file->d_name, '.');
    return suffix && same(suffix, CHECKPOINT_SUFFIX);
}

text_list store_checkpoints(arena *memory, const char *folder, const char *key) {
    struct dirent **files = NULL;
    int file_count = scandir(folder, &files, is_checkpoint, NULL);
    text_list paths = {0};
    for (int i = 0; i < file_count; i++) {
        if (strncmp(files[i]->d_name, key, KEY_LENGTH) == 0)
            PUSH(memory, paths.values, paths.count) =
                text_format(memory, "%s/%s", folder, files[i]->d_name);
        free(files[i]);
    }
    free(files);
    return paths;
}

store_entry *store_list(arena *memory, const char *folder, int *count) {
    struct dirent **files = NULL;
    int file_count = scandir(folder, &files, has_key, alphasort);
    store_entry *entries = NEW(memory, store_entry, 1);
    *count = 0;
    for (int i = 0; i < file_count; i++) {
        const char *name = files[i]->d_name;
        if (!*count || strncmp(entries[*count - 1].key, name, KEY_LENGTH) != 0)
            PUSH(memory, entries, *count).key = text_from(memory, (span){name, KEY_LENGTH});
        store_entry *entry = &entries[*count - 1];
        const char *path = text_format(memory, "%s/%s", folder, name);
        struct stat about = {0};
        stat(path, &about);
        PUSH(memory, entry->paths, entry->path_count) = path;
        entry->bytes += about.st_size;
        entry->is_result |= same(name + KEY_LENGTH, ".json");
        entry->has_checkpoint |= is_checkpoint(files[i]);
        if (compare_times(about.st_mtim, entry->used) > 0)
            entry->used = about.st_mtim;
        free(files[i]);
    }
    free(files);
    qsort(entries, (size_t)*count, sizeof *entries, newest_first);
    return entries;
}

/* What runs left that died with their janitors, as in a power cut. No run is under way. */
static void remove_abandoned(const char *folder) {
    SCRATCH(scratch);
    DIR *entries = opendir(folder);
    for (const struct dirent *each; entries && (each = readdir(entries));)
        if (text_starts_with(each->d_name, HIDDEN_PREFIX))
            folder_remove(text_format(scratch, "%s/%s", folder, each->d_name));
    if (entries)
        closedir(entries);
}

bool store_trim(int64_t limit) {
    SCRATCH(scratch);
    const char *folder;
    if (store_folder(scratch, &folder) != OK || access(folder, F_OK) != 0)
        return true;
    if (!lock(scratch, folder, LOCK_EX | LOCK_NB))
        return false;
    remove_abandoned(folder);
    int count;
    store_entry *entries = store_list(scratch, folder, &count);
    int64_t kept = 0;
    for (int i = 0; i < count; i++) {
        /* An entry that could never fit pushes no other out. */
        kept += entries[i].bytes <= limit ? entries[i].bytes : 0;
        for (int j = 0; (kept > limit || entries[i].bytes > limit) && j < entries[i].path_count;
             j++)
            unlink(entries[i].paths[j]);
    }
    return true;
}
