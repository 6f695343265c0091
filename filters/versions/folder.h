/* Reads a folder of model versions. docs/versions.md gives the stored format.
 *
 * A version never changes and appears by one rename, as does the choice of the current one, so a
 * reader needs no lock. Nothing here writes or reports. */
#pragma once

#include "pipes/option.h"
#include "pipes/parts.h"

enum { VERSIONS_FORMAT = 1, NO_VERSION = 0 };

#define VERSIONS_HISTORY "current.json"
#define VERSION_RECORD "version.json"
#define VERSION_MODEL "model.sluice"

typedef struct {
    int64_t number;
    const char *path; /* of the model's file */
    json_t *record;   /* its version.json */
    parts *tree;      /* for model_load */
} model_version;

/* NO_VERSION if none has been promoted, or there is no such folder yet. It reads one small file. */
status versions_current(const char *folder, int64_t *number);
/* Refuses a version that is missing, damaged or of a newer format. `memory` holds all of it, so
 * it may be pruned while in use. */
status version_open(arena *memory, const char *folder, int64_t number, model_version *opened);

/* The versions that were made current and not rolled back, with the current one last. */
status versions_served(arena *memory, const char *folder, integer_list *served);
/* Every version in the folder, the oldest first. */
status versions_list(arena *memory, const char *folder, integer_list *numbers);
/* A version's own folder, or the file `name` in it. */
const char *version_path(arena *memory, const char *folder, int64_t number, const char *name);
/* Just the record, checked as far as that alone can be. */
status version_record(arena *memory, const char *folder, int64_t number, json_t **record);
/* The record, and that the model's file is the one that was published. */
status version_verify(arena *memory, const char *folder, int64_t number, json_t **record);
