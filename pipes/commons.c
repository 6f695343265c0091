/* Each part lies as its `tensor`, its name and its data, each of them aligned. */

#include "pipes/commons.h"

#include "pipes/codec.h"
#include "pipes/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ALIGNMENT = 64 }; /* as in an arena */

#define SHARED_MODEL "the model that the replicas share"

bool commons_possible(void) {
    struct rlimit longest_file;
    return prctl(PR_GET_DUMPABLE) == 1 && getrlimit(RLIMIT_FSIZE, &longest_file) == 0 &&
           longest_file.rlim_cur == RLIM_INFINITY;
}

static void align(FILE *file) {
    static const char zeros[ALIGNMENT];
    fwrite(zeros, 1, -(size_t)ftell(file) % ALIGNMENT, file);
}

static void begin_part(FILE *file, const tensor *part) {
    align(file);
    fwrite(part, sizeof *part, 1, file);
    fwrite(part->name, strlen(part->name) + 1, 1, file);
    align(file);
}

static status write_parts(FILE *file, inlet *source) {
    SCRATCH(scratch);
    decoder shapes = {.memory = scratch, .keeps_no_data = true};
    while (!ferror(file)) {
        const frame *in;
        span data;
        TRY(inlet_next_piece(source, &shapes, &in, &data));
        if (frame_is(in, "close"))
            break;
        if (frame_is(in, "data"))
            fwrite(data.start, 1, data.length, file);
        else
            begin_part(file, &shapes.latest);
    }
    align(file);
    return fflush(file) != 0 || ferror(file) ? cannot_write(SHARED_MODEL) : OK;
}

static void close_file(void *file) {
    fclose(file);
}

status commons_fill(arena *memory, inlet *source, const char **path) {
    int descriptor = memfd_create("model", MFD_CLOEXEC);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file)
        return cannot_write(SHARED_MODEL);
    arena_defer(memory, close_file, file);
    /* /proc may number its processes otherwise than getpid does. */
    *path = text_format(memory, "%s/fd/%d", path_resolve(memory, "/proc/self"), descriptor);
    return write_parts(file, source);
}

typedef struct {
    char *start;
    size_t length;
} mapping;

static void unmap(void *thing) {
    const mapping *self = thing;
    munmap(self->start, self->length);
}

status commons_open(arena *memory, const char *path, parts **tree) {
    SCRATCH(scratch);
    int file = descriptor_keep(scratch, open(path, O_RDONLY | O_CLOEXEC));
    if (file < 0)
        return fail("cannot open " SHARED_MODEL ": %m");
    mapping all = {.length = (size_t)lseek(file, 0, SEEK_END)};
    all.start = mmap(NULL, all.length, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    if (all.start == MAP_FAILED)
        return fail("cannot map " SHARED_MODEL ": %m");
    arena_defer(memory, unmap, arena_copy(memory, &all, sizeof all));
    *tree = parts_new(memory);
    for (size_t at = 0; at < all.length;) {
        const tensor *part = (const tensor *)(all.start + at);
        const char *name = (const char *)(part + 1);
        at += roundup(sizeof *part + strlen(name) + 1, ALIGNMENT);
        parts_put(*tree, name, part->type, part->shape, all.start + at);
        at += roundup(tensor_bytes(part), ALIGNMENT);
    }
    return OK;
}
