/* Changes a folder of versions. Each change takes the folder's lock, shows by one rename, and is on
 * the disk when it returns. */
#pragma once

#include "filters/versions/folder.h"

enum { ANY_VERSION = -1 };

/* A version in the making. */
typedef struct {
    const char *draft; /* a folder on the same file system, with the model's file in it */
    json_t *record;    /* gains `format`, `version`, `published` and the model's checksum */
    /* Cleared if the current version is by then not `replaces`, unless that is ANY_VERSION. */
    bool promote;
    int64_t replaces;
    int64_t number; /* the one that it was given */
} new_version;

/* Makes the folder of a draft in `hidden`, and marks that as in use while `memory` lasts. */
status version_begin(arena *memory, const char *hidden, const char **draft);
/* Makes `folder` if need be, and moves the draft into it under the next number. */
status versions_add(const char *folder, new_version *added);
/* Refuses a version that is damaged. */
status versions_promote(const char *folder, int64_t number);
/* Makes current the version that was so before, passing over those that are pruned or damaged. */
status versions_roll_back(const char *folder, int64_t *now_current);
/* Keeps the `keep` newest versions and the `keep` that were current last. `keep` is at least 1, so
 * a number is never given twice. It also removes the drafts of runs that were cut short. */
status versions_prune(arena *memory, const char *folder, int64_t keep, integer_list *removed);
