/* ingest.model: load a model that write.model saved. */
#include "pipes/inlet.h"

typedef struct {
    const char *path;
    const char *program; /* the runner lets the stages that score the model run it */
} settings;

static const option options[] = {
    OPTION_INPUT(settings, path, .required = true, .help = "a file from write.model"),
    OPTION_INPUT(settings, program,
                 .help = "the program to run, for a model that an external filter scores"),
    {0},
};

static status run(stage *self) {
    const settings *with = stage_settings(self);
    parts *model;
    TRY(inlet_load_parts(stage_arena(self), "model", with->path, &model));
    return stage_emit_parts(self, "model", model);
}

const filter ingest_model = {
    .name = "ingest.model",
    .summary = "Load a saved model",
    .details = "A file that is cut off or damaged is refused. A model file never starts a program "
               "by itself.",
    .outputs = PORTS({"model", "model", "the model, for any predict stage"}),
    .options = options,
    .run = run,
};
