/* ingest.model: load a model that write.model saved. */
#include "filters/versions/folder.h"
#include "pipes/passage.h"

#include <sys/stat.h>

typedef struct {
    const char *path;
    int64_t version;
    const char *program; /* the runner lets the stages that score the model run it */
} settings;

static const option options[] = {
    OPTION_INPUT(settings, path, .required = true,
                 .help = "a file from write.model, or a folder of versions"),
    OPTION_INT(settings, version, UNSET, .min = 1,
               .help = "which version of a folder; by default the current one"),
    OPTION_INPUT(settings, program,
                 .help = "the program to run, for a model that an external filter scores"),
    {0},
};

/* `number` is below 1 for the current version. */
static status find_file(arena *memory, const char *path, int64_t number, const char **file) {
    struct stat about;
    *file = path;
    if (stat(path, &about) != 0 || !S_ISDIR(about.st_mode))
        return number < 1 ? OK
                          : refuse("`version` needs a folder of versions, and %s is none", path);
    if (number < 1)
        TRY(versions_current(path, &number));
    if (number == NO_VERSION)
        return refuse("%s has no current version; promote one, or set `version`", path);
    json_t *record;
    *file = version_path(memory, path, number, VERSION_MODEL);
    return version_verify(memory, path, number, &record);
}

/* The cache and the run's record then go by the version's own file, whatever is promoted later. */
static status pin(json_t *given) {
    SCRATCH(scratch);
    const char *path = json_string_value(json_object_get(given, "path"));
    if (!path)
        return OK;
    TRY(find_file(scratch, path, json_integer_value(json_object_get(given, "version")), &path));
    json_object_set_new(given, "path", json_string_nocheck(path));
    json_object_del(given, "version");
    return OK;
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    const char *file;
    TRY(find_file(stage_arena(self), with->path, with->version, &file));
    return stage_emit_saved(self, "model", file);
}

const filter ingest_model = {
    .name = "ingest.model",
    .summary = "Load a saved model",
    .details = "A file that is cut off or damaged is refused. A model file never starts a program "
               "by itself.",
    .outputs = PORTS({"model", "model", "the model, for any predict stage"}),
    .options = options,
    .pin = pin,
    .run = run,
};
