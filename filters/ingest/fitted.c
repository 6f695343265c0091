/* ingest.fitted: load what write.fitted saved. */
#include "pipes/passage.h"

typedef struct {
    const char *path;
} settings;

static const option options[] = {
    OPTION_INPUT(settings, path, .required = true, .help = "a file from write.fitted"),
    {0},
};

static status run(stage *self) {
    const settings *with = stage_settings(self);
    return stage_emit_saved(self, "fitted", with->path);
}

const filter ingest_fitted = {
    .name = "ingest.fitted",
    .summary = "Load saved centres, ranges or a vocabulary",
    .details = "A file that is cut off or damaged is refused.",
    .outputs = PORTS({"fitted", "fitted", "the fit, for the filter that made it"}),
    .options = options,
    .run = run,
};
