#include "filters/ingest/pictures/album.h"

#include "pipes/cut.h"
#include "pipes/files.h"

#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

struct album {
    arena *memory;
    const char *folder;
    dictionary *names;  /* each file's path, and a picture's without its ending too */
    const char **files; /* [names] */
};

/* macOS writes Hangul and accents decomposed. */
static char *composed(arena *memory, span name) {
    char *plain = text_from(memory, name);
    char *found = (char *)utf8proc_NFC((const uint8_t *)plain);
    arena_defer(memory, free, found);
    return found ? found : plain;
}

static span without_ending(const char *name) {
    const char *dot = strrchr(name, '.');
    for (const char *const *ending = NAMES(".jpg", ".jpeg", ".png"); dot && *ending; ending++)
        if (strcasecmp(dot, *ending) == 0)
            return (span){name, (size_t)(dot - name)};
    return span_of(name);
}

static void add_name(album *self, span name, const char *file) {
    int32_t count = self->names->count;
    if (dictionary_add(self->names, name) == count)
        PUSH(self->memory, self->files, count) = file;
}

album *album_new(arena *memory, const char *folder) {
    SCRATCH(scratch);
    album *self = NEW(memory, album, 1);
    *self = (album){memory, folder, dictionary_new(memory, "")};
    text_list files = folder_files(memory, folder);
    for (int at = 0; at < files.count; at++) {
        const char *name = composed(scratch, span_of(files.values[at]));
        add_name(self, span_of(name), files.values[at]);
        add_name(self, without_ending(name), files.values[at]);
    }
    return self;
}

const char *album_by_item(const album *self, span item) {
    SCRATCH(scratch);
    const char *name = composed(scratch, item);
    int32_t code = dictionary_find(self->names, span_of(name));
    if (code == NO_CODE)
        code = dictionary_find(self->names, without_ending(name));
    return code == NO_CODE ? NULL : self->files[code];
}

const char *album_by_path(const album *self, span path) {
    SCRATCH(scratch);
    char *name = text_from(scratch, path);
    for (char *slash = name; (slash = strchr(slash, '\\'));)
        *slash = '/';
    const char *found = album_by_item(self, span_of(name));
    if (found)
        return found;
    /* Only the folders are resolved: the file itself may be a link that leads elsewhere. */
    const char *whole = name[0] == '/' ? name : text_format(scratch, "%s/%s", self->folder, name);
    const char *resolved = text_format(
        scratch, "%s%s", path_resolve(scratch, path_folder(scratch, whole)), strrchr(whole, '/'));
    const char *root = text_format(scratch, "%s/", path_resolve(scratch, self->folder));
    return text_starts_with(resolved, root) ? album_by_item(self, span_of(resolved + strlen(root)))
                                            : NULL;
}
