#include "filters/ingest/reader/tape.h"

#include "pipes/files.h"
#include "pipes/report.h"

#include <stdio.h>
#include <sys/stat.h>

struct tape {
    const char *name;
    FILE *file;
    off_t start;
    off_t size;
    FILE *copy; /* what a pipe has given so far; NULL for a regular file */
    bool last;
};

static void close_file(void *file) {
    if (file != stdin)
        (void)fclose(file);
}

status tape_open(arena *memory, const char *path, const char *label, tape **opened) {
    tape *self = NEW(memory, tape, 1);
    self->name = label ? label : same(path, "-") ? "standard input" : path;
    self->file = same(path, "-") ? stdin : fopen(path, "rbe");
    if (!self->file)
        return refuse("%s: %m", path);
    arena_defer(memory, close_file, self->file);
    struct stat about;
    if (fstat(fileno(self->file), &about) != 0)
        return refuse("%s: %m", self->name);
    if (S_ISDIR(about.st_mode))
        return refuse("%s: this is a folder, not a file", self->name);
    if (S_ISREG(about.st_mode)) {
        self->start = ftello(self->file);
        self->size = about.st_size;
    } else {
        TRY_AT(stream_without_name(memory, &self->copy), "%s", self->name);
    }
    *opened = self;
    return OK;
}

const char *tape_name(const tape *self) {
    return self->name;
}

status tape_rewind(tape *self, bool last) {
    self->last = last;
    if (fseeko(self->copy ? self->copy : self->file, self->start, SEEK_SET) != 0)
        return fail("cannot read %s again: %m", self->name);
    return OK;
}

status tape_read(tape *self, void *bytes, size_t room, size_t *got) {
    size_t replayed = self->copy ? fread(bytes, 1, room, self->copy) : 0;
    char *rest = (char *)bytes + replayed;
    size_t fresh = feof(self->file) ? 0 : fread(rest, 1, room - replayed, self->file);
    *got = replayed + fresh;
    if (ferror(self->file) || (self->copy && ferror(self->copy)))
        return fail("cannot read: %m");
    if (self->copy && !self->last && fresh > 0 &&
        (fwrite(rest, 1, fresh, self->copy) != fresh || fflush(self->copy) != 0))
        return cannot_write(temporary_file_name());
    return OK;
}

void tape_report_progress(const tape *self) {
    if (self->size > 0)
        report_progress(ftello(self->file), self->size);
}
