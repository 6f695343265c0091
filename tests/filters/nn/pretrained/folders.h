/* Folders that go with an arena. */
#pragma once

#include "pipes/files.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static inline void remove_folder(void *path) {
    folder_remove(path);
}

static inline const char *new_folder(arena *memory) {
    char *path = text_format(memory, "%s/sluice-test-XXXXXX", folder_for_temporaries());
    cr_assert_not_null(mkdtemp(path));
    arena_defer(memory, remove_folder, path);
    return path;
}

static inline void write_file(const char *folder, const char *name, span content) {
    SCRATCH(scratch);
    FILE *file = fopen(text_format(scratch, "%s/%s", folder, name), "wb");
    cr_assert_not_null(file);
    fwrite(content.start, 1, content.length, file);
    fclose(file);
}
