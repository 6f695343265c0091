#include "pipes/reel.h"

#include "pipes/frame.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char magic[] = "sluice\n";
enum { MAGIC_BYTES = sizeof magic - 1, CHECKSUM_BYTES = sizeof(checksum) - 1 };

static void close_reel(void *thing) {
    close(((reel *)thing)->file);
}

static reel *reel_new(arena *memory, const char *name, int file) {
    reel *self = NEW(memory, reel, 1);
    *self = (reel){.memory = memory, .name = text_from(memory, span_of(name)), .file = file};
    return self;
}

static status write_bytes(reel *self, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(self->file, (const char *)data + done, size - done, self->end);
        if (count < 0)
            return cannot_write(self->name);
        done += (size_t)count;
        self->end += count;
    }
    return OK;
}

static bool read_bytes(const reel *self, void *data, size_t size, int64_t at) {
    return pread(self->file, data, size, at) == (ssize_t)size;
}

status reel_open(arena *memory, const char *path, reel **result) {
    if (path_is_stream(path))
        return refuse("%s: a saved stream must be a regular file", path);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat about;
    if (file < 0 || fstat(file, &about) != 0)
        return refuse("cannot read %s: %m", path);
    reel *self = *result = reel_new(memory, path, file);
    arena_defer(memory, close_reel, self);
    self->read_at = MAGIC_BYTES;
    self->end = about.st_size - CHECKSUM_BYTES;
    char start[MAGIC_BYTES];
    if (!read_bytes(self, start, MAGIC_BYTES, 0) || memcmp(start, magic, MAGIC_BYTES) != 0)
        return refuse("%s is not a model or stream that Sluice saved", path);
    checksum stated = {0};
    checksum found;
    TRY(checksum_of_file(text_format(memory, "/proc/self/fd/%d", file), self->end, &found));
    if (!read_bytes(self, stated.text, CHECKSUM_BYTES, self->end) || !same(stated.text, found.text))
        return refuse("%s is cut off or damaged: its checksum does not match", path);
    return OK;
}

status reel_create(arena *memory, const char *path, reel **result) {
    if (path_is_stream(path))
        return refuse("%s: a saved stream must be a regular file", path);
    pending_file *saving;
    TRY(pending_open(memory, path, &saving));
    *result = reel_new(memory, path, fileno(saving->file));
    (*result)->saving = saving;
    return write_bytes(*result, magic, MAGIC_BYTES);
}

status reel_commit(reel *self) {
    checksum sum;
    TRY(checksum_of_file(self->saving->temporary, self->end, &sum));
    TRY(write_bytes(self, sum.text, CHECKSUM_BYTES));
    return pending_commit(self->saving);
}

status reel_spool(arena *memory, reel **result) {
    int file;
    TRY(file_without_name(memory, &file));
    *result =
        reel_new(memory, text_format(memory, "a spool in %s", folder_for_temporaries()), file);
    return OK;
}

status reel_append(reel *self, span bytes) {
    uint32_t length = (uint32_t)bytes.length;
    TRY(write_bytes(self, &length, sizeof length));
    return write_bytes(self, bytes.start, bytes.length);
}

status reel_read(reel *self, span *bytes) {
    uint32_t length;
    int64_t start = self->read_at + (int64_t)sizeof length;
    if (!read_bytes(self, &length, sizeof length, self->read_at) || start + length > self->end)
        return refuse("%s ends within its stream", self->name);
    if (length > LARGEST_FRAME)
        return refuse("%s has a frame larger than %d MiB", self->name, LARGEST_FRAME >> 20);
    self->buffer = arena_reserve(self->memory, self->buffer, length, 1);
    if (!read_bytes(self, self->buffer, length, start))
        return fail("cannot read %s: %m", self->name);
    self->read_at = start + length;
    *bytes = (span){self->buffer, length};
    return OK;
}
