/* write.fitted: save centres, ranges or a vocabulary for a later run. */
#include "filters/write/model.h"
#include "pipes/outlet.h"

typedef struct {
    const char *path;
} settings;

static const option options[] = {
    OPTION_OUTPUT(settings, path, NULL, .required = true, .help = "the file to write"),
    {0},
};

static status run(stage *self) {
    const settings *with = stage_settings(self);
    if (!saved_model_is_due(self))
        return OK;
    parts *fitted;
    TRY(stage_read_parts(self, "fitted", &fitted));
    return outlet_save_parts("fitted", with->path, *stage_round(self), fitted);
}

const filter write_fitted = {
    .name = "write.fitted",
    .summary = "Save centres, ranges or a vocabulary",
    .details = "Of several rounds, the final one is saved. `ingest.fitted` reads the file back.",
    .inputs = PORTS({"fitted", "fitted", "what a stage has fitted"}),
    .options = options,
    .run = run,
    .finish = saved_model_finish,
};
