#include "pipes/shipped.h"

#include "pipes/files.h"

#include <unistd.h>

/* `make install` fills the first place, and `make` leaves a link into the sources at the second. */
const char *shipped_path(arena *memory, const char *name) {
    const char *own = path_folder(memory, path_resolve(memory, "/proc/self/exe"));
    for (const char *const *top = NAMES("../share/sluice", "pipelines/.."); *top; top++) {
        const char *path = text_format(memory, "%s/%s/%s", own, *top, name);
        if (access(path, F_OK) == 0)
            return path_resolve(memory, path);
    }
    return NULL;
}
