#include "pipes/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h> /* the same sums, with this processor's widest vectors */
#endif

enum { READ_BYTES = 192 << 10, OPEN_FOLDERS = 16 };

bool path_is_stream(const char *path) {
    struct stat about;
    return text_position(NAMES("-", "/dev/stdin", "/dev/stdout", "/dev/stderr"), path) >= 0 ||
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
           (stat(path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode));
}

char *path_folder(arena *memory, const char *path) {
    return text_from(memory, span_of(dirname(text_from(memory, span_of(path)))));
}

static const char *follow_links(arena *memory, const char *path) {
    char real[PATH_MAX];
    return realpath(path, real) ? text_from(memory, span_of(real)) : path;
}

const char *path_resolve(arena *memory, const char *path) {
    const char *reached = path[0] == '/' ? "/" : follow_links(memory, ".");
    char *rest = text_from(memory, span_of(path));
    for (const char *name; (name = strsep(&rest, "/"));) {
        if (same(name, ".."))
            reached = path_folder(memory, reached);
        else if (*name && !same(name, "."))
            reached = follow_links(
                memory, text_format(memory, "%s/%s", same(reached, "/") ? "" : reached, name));
    }
    return reached;
}

static status status_of(int cause) {
    static const int mendable[] = {EACCES, EPERM, EROFS, ENOENT,      ENOTDIR,
                                   EISDIR, ELOOP, ENXIO, ENAMETOOLONG};
    for (int at = 0; at < COUNT_OF(mendable); at++)
        if (cause == mendable[at])
            return REFUSED;
    return FAILED;
}

status cannot_write(const char *path) {
    int cause = errno;
    const char *hidden = strstr(path, "/" HIDDEN_PREFIX);
    if (!hidden)
        error_set("cannot write %s: %m", path);
    else if (strchr(hidden + 1, '/'))
        error_set("cannot write %s in %.*s: %m", strrchr(path, '/') + 1, (int)(hidden - path),
                  path);
    else
        error_set("cannot write in %.*s: %m", (int)(hidden - path), path);
    return status_of(cause);
}

status path_sync(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    /* Some file systems cannot be asked, and say so with EINVAL. */
    status outcome = file < 0 || (fsync(file) != 0 && errno != EINVAL) ? cannot_write(path) : OK;
    if (file >= 0)
        close(file);
    return outcome;
}

status folder_make(const char *path) {
    SCRATCH(scratch);
    char *partial = text_format(scratch, "%s/", path);
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        struct stat about;
        if (mkdir(partial, 0777) != 0) {
            int cause = errno == EEXIST ? ENOTDIR : errno;
            if (stat(partial, &about) != 0 || !S_ISDIR(about.st_mode)) {
                error_set("cannot make the folder %s: %s", partial, strerror(cause));
                return status_of(cause);
            }
        }
        *slash = '/';
    }
    return OK;
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *walk) {
    (void)about, (void)type, (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path) {
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static int by_name(const FTSENT **left, const FTSENT **right) {
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

text_list folder_files(arena *memory, const char *path) {
    text_list files = {0};
    char *root = text_format(memory, "%s/.", path);
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_LOGICAL, by_name);
    if (!walk)
        return files;
    for (FTSENT *each; (each = fts_read(walk));) {
        if (each->fts_level > FTS_ROOTLEVEL && each->fts_name[0] == '.')
            fts_set(walk, each, FTS_SKIP);
        else if (each->fts_info == FTS_F)
            PUSH(memory, files.values, files.count) =
                text_from(memory, span_of(each->fts_path + strlen(root) + 1));
    }
    fts_close(walk);
    return files;
}

const char *folder_for_temporaries(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

const char *temporary_file_name(void) {
    static _Thread_local char name[PATH_MAX];
    snprintf(name, sizeof name, "a temporary file in %s", folder_for_temporaries());
    return name;
}

static void discard(void *thing) {
    pending_file *self = thing;
    if (self->file && self->file != stdout)
        fclose(self->file);
    if (self->temporary)
        unlink(self->temporary);
}

status pending_open(arena *memory, const char *path, pending_file **result) {
    pending_file *self = *result = NEW(memory, pending_file, 1);
    self->path = text_from(memory, span_of(path));
    if (path_is_stream(path)) {
        self->file = same(path, "-") ? stdout : fopen(path, "ae");
    } else {
        const char *folder = path_folder(memory, path);
        TRY(folder_make(folder));
        char *temporary =
            text_format(memory, "%s/" HIDDEN_PREFIX "%d-%p", folder, getpid(), (void *)self);
        self->file = fopen(temporary, "wxe");
        self->temporary = self->file ? temporary : NULL;
    }
    if (!self->file)
        return cannot_write(path);
    arena_defer(memory, discard, self);
    return OK;
}

status pending_close(pending_file *self) {
    FILE *file = self->file;
    self->file = NULL;
    bool failed = ferror(file);
    failed |= (file == stdout ? fflush(file) : fclose(file)) != 0;
    /* Otherwise a power cut could leave an empty file in the place of a good one. */
    if (!failed && self->temporary && access(self->path, F_OK) == 0)
        failed = path_sync(self->temporary) != OK;
    return failed ? cannot_write(self->path) : OK;
}

status pending_commit(pending_file *self) {
    if (self->file)
        TRY(pending_close(self));
    if (self->temporary && rename(self->temporary, self->path) != 0)
        return cannot_write(self->path);
    self->temporary = NULL;
    return OK;
}

static void close_descriptor(void *descriptor) {
    close(*(int *)descriptor);
}

int descriptor_keep(arena *memory, int descriptor) {
    if (descriptor >= 0)
        arena_defer(memory, close_descriptor, arena_copy(memory, &descriptor, sizeof descriptor));
    return descriptor;
}

static status open_temporary(int *descriptor) {
    SCRATCH(scratch);
    char *path = text_format(scratch, "%s/sluice-XXXXXX", folder_for_temporaries());
    *descriptor = mkostemp(path, O_CLOEXEC);
    if (*descriptor < 0)
        return cannot_write(temporary_file_name());
    unlink(path);
    return OK;
}

status file_without_name(arena *memory, int *descriptor) {
    TRY(open_temporary(descriptor));
    descriptor_keep(memory, *descriptor);
    return OK;
}

static void close_stream(void *file) {
    fclose(file);
}

status stream_without_name(arena *memory, FILE **file) {
    int descriptor;
    TRY(open_temporary(&descriptor));
    *file = fdopen(descriptor, "w+");
    if (!*file) {
        close(descriptor);
        return fail("out of memory");
    }
    arena_defer(memory, close_stream, *file);
    return OK;
}

status file_read(arena *memory, const char *path, size_t largest, span *text) {
    FILE *file = fopen(same(path, "-") ? "/dev/stdin" : path, "rbe");
    if (!file)
        return refuse("cannot read %s: %m", path);
    char *bytes = NULL;
    size_t length = 0;
    do {
        bytes = arena_reserve(memory, bytes, length + READ_BYTES + 1, 1);
        length += fread(bytes + length, 1, READ_BYTES, file);
    } while (!feof(file) && !ferror(file) && length <= largest);
    *text = (span){bytes, length};
    status outcome = ferror(file) ? refuse("cannot read %s: %m", path) : OK;
    fclose(file);
    if (text->length > largest)
        return refuse("%s: such a file holds at most %zu MiB", path, largest >> 20);
    return outcome;
}

status file_copy(const char *path, int descriptor, const char *name) {
    SCRATCH(scratch);
    int source = same(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return refuse("cannot read %s: %m", path);
    descriptor_keep(scratch, source);
    char *buffer = NEW(scratch, char, READ_BYTES);
    ssize_t count;
    while ((count = read(source, buffer, READ_BYTES)) > 0)
        for (ssize_t done = 0, more; done < count; done += more) {
            more = write(descriptor, buffer + done, (size_t)(count - done));
            if (more < 0)
                return cannot_write(name);
        }
    return count < 0 ? refuse("cannot read %s: %m", path) : OK;
}

status file_clone(const char *path, const char *target) {
    SCRATCH(scratch);
    pending_file *out;
    TRY(pending_open(scratch, target, &out));
    TRY(file_copy(path, fileno(out->file), same(target, "-") ? "to standard output" : target));
    return pending_commit(out);
}

static checksum in_hexadecimal(XXH128_hash_t hash) {
    checksum result;
    snprintf(result.text, sizeof result.text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return result;
}

checksum checksum_of(span bytes) {
    return in_hexadecimal(XXH3_128bits(bytes.start, bytes.length));
}

status checksum_of_file(const char *path, int64_t length, checksum *result) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return refuse("cannot read %s: %m", path);
    SCRATCH(scratch);
    char *buffer = NEW(scratch, char, READ_BYTES);
    XXH3_state_t *state = XXH3_createState();
    XXH3_128bits_reset(state);
    size_t left = (size_t)length;
    ssize_t count;
    while ((count = read(file, buffer, left < READ_BYTES ? left : READ_BYTES)) > 0) {
        XXH3_128bits_update(state, buffer, (size_t)count);
        left -= (size_t)count;
    }
    status outcome = count < 0 ? refuse("cannot read %s: %m", path) : OK;
    *result = in_hexadecimal(XXH3_128bits_digest(state));
    XXH3_freeState(state);
    close(file);
    return outcome;
}
